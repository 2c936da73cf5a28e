//! AES in CBC and ECB mode, which ring lacks. Chat services such as Feishu and WeCom encrypt with them.

use aes::cipher::{
    Block, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit, KeyInit,
};
use rquickjs::Object;
use rquickjs::function::Func;

use super::convert::Bytes;

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    native.set("aesBlocks", Func::from(aes_blocks))
}

/// CBC with an `iv`, and ECB without. `None` for a key or an `iv` of the wrong length.
fn aes_blocks(decrypts: bool, Bytes(key): Bytes, iv: Option<Bytes>, Bytes(mut data): Bytes) -> Option<Bytes> {
    match key.len() {
        16 => convert::<aes::Aes128>(decrypts, &key, iv, &mut data),
        24 => convert::<aes::Aes192>(decrypts, &key, iv, &mut data),
        _ => convert::<aes::Aes256>(decrypts, &key, iv, &mut data),
    }?;
    Some(Bytes(data))
}

fn convert<C>(decrypts: bool, key: &[u8], iv: Option<Bytes>, data: &mut [u8]) -> Option<()>
where
    C: KeyInit + BlockCipherEncrypt + BlockCipherDecrypt,
{
    let cipher = C::new_from_slice(key).ok()?;
    let (blocks, _) = Block::<C>::slice_as_chunks_mut(data);
    match iv {
        None if decrypts => BlockCipherDecrypt::decrypt_blocks(&cipher, blocks),
        None => BlockCipherEncrypt::encrypt_blocks(&cipher, blocks),
        Some(Bytes(iv)) if decrypts => {
            cbc::Decryptor::<C>::inner_iv_slice_init(cipher, &iv).ok()?.decrypt_blocks(blocks);
        }
        Some(Bytes(iv)) => cbc::Encryptor::<C>::inner_iv_slice_init(cipher, &iv).ok()?.encrypt_blocks(blocks),
    }
    Some(())
}
