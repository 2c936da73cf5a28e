//! Which addresses belong to the public internet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub(super) fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let reserved = matches!(
        address.octets(),
        [0 | 224.., ..] // "this network", multicast and above
            | [100, 64..128, ..] // carrier-grade NAT
            | [192, 0, 0, _] // protocol assignments
            | [192, 88, 99, _] // 6to4 relays
            | [198, 18 | 19, ..] // benchmarking
    );
    !(reserved
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let embedded = |high: u16, low: u16| Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low));
    match address.segments() {
        // NAT64 and 6to4 lead to the IPv4 address inside.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => is_public_v4(embedded(high, low)),
        // Protocol assignments, Teredo among them, and documentation.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x3fff, 0..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_all(addresses: &str, public: bool) {
        for address in addresses.split_whitespace().map(|text| text.parse().unwrap()) {
            assert_eq!(is_public(address), public, "{address}");
            let IpAddr::V4(address) = address else { continue };
            let bits = u128::from(address.to_bits());
            for wrapped in [0xffff << 32 | bits, 0x64_ff9b << 96 | bits, 0x2002 << 112 | bits << 80] {
                assert_eq!(is_public(Ipv6Addr::from_bits(wrapped).into()), public, "{address} in IPv6");
            }
        }
    }

    #[test]
    fn special_ranges_are_not_public_in_any_spelling() {
        assert_all(
            "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 169.254.0.1 172.16.0.0
             172.31.255.255 192.0.0.1 192.0.2.1 192.168.0.1 198.19.0.1 224.0.0.1 255.255.255.255
             :: ::1 ::10.0.0.1 64:ff9b:1::1 2001::1 2001:db8::1 fc00::1 fd00::1 fe80::1 fec0::1 ff02::1",
            false,
        );
    }

    #[test]
    fn their_neighbours_are() {
        assert_all(
            "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 198.20.0.0
             223.255.255.255 2001:200:: 2600::",
            true,
        );
    }
}
