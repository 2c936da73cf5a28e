//! `@file`.

use super::*;

#[test]
fn mentioned_files_reach_the_model_and_count_as_read() {
    let world = World::new();
    world.file("src/a.rs", "\u{feff}alpha\r\n");
    world.file("my notes.md", "beta");
    world.file("计划.md", "gamma");
    world.file("shot.gif", b"GIF89a\x03\0\x02\0\0\0\0;");
    world.file("b.c", "unasked");
    world.model.steps([edit("src/a.rs", "alpha", "omega"), done()]);
    let chat = Terminal::open(&world, 160, &[]);
    let shown = chat.answer_to(
        "See @src/a.rs, (@\"my notes.md\") 看@计划.md里面 @shot.gif. a@b.c `x @b.c` @alice @src/z.rs @src",
    );
    shown.has("Attached src/a.rs, my notes.md, 计划.md, shot.gif").lacks("alice");
    shown.has("There is no file src/z.rs").has("@src is not a file");
    last_user_text(&world)
        .has("<content>\nalpha\n")
        .has("beta")
        .has("gamma")
        .has("See @src")
        .lacks("unasked");
    world.model.requests()[0].body.to_string().has("data:image/gif;base64,");
    world.text("src/a.rs").has("omega");
}

#[test]
fn keys_and_files_past_the_limits_stop_the_message() {
    let world = World::new();
    let home_keys = world.file("../dsh/.env", "SOME_KEY=secret");
    std::fs::hard_link(home_keys, world.path("alias")).unwrap();
    symlink(world.file(".env.local", "SOME_KEY=secret"), world.path("link")).unwrap();
    world.file("id", "-----BEGIN OPENSSH PRIVATE KEY-----\nsecret\n");
    symlink(world.file("values", "SOME_KEY=secret"), world.path("prod.env")).unwrap();
    world.file("account.json", r#"{"private_key": "-----BEGIN PRIVATE KEY-----\nsecret"}"#);
    world.file("big.txt", "x".repeat((256 << 10) + 1));
    world.file("a.bin", "a\0b");
    let many: Vec<_> = (0..21).map(|n| format!("@{n}")).collect();
    many.iter().for_each(|mention| drop(world.file(&mention[1..], "")));
    let chat = Terminal::open(&world, 160, &[]);
    for (line, cause) in [
        ("@alias", "holds keys"),
        ("@link", "holds keys"),
        ("@prod.env", "holds keys"),
        ("@account.json", "holds keys"),
        ("@id", "holds keys"),
        ("@big.txt", "256 KiB"),
        ("@a.bin", "neither UTF-8 text"),
        (&many.join(" "), "at most 20 files"),
    ] {
        chat.answer_to(line).has("nothing was sent").has(cause);
    }
    assert_eq!(world.model.count(), 0);
}

#[test]
fn tab_completes_a_mention_by_its_start_or_by_a_part() {
    let world = World::new();
    for name in ["src/deep/Parser.rs", "src/one_test.rs", "src/two_test.rs", "my notes/计划.md"] {
        world.file(name, "");
    }
    let chat = chat(&world);
    chat.prompts("\n>");
    for (keys, line) in [
        ("看@sr\td\t\t", "> 看@src/deep/Parser.rs"),
        ("\x15@parser\t", "> @src/deep/Parser.rs"),
        ("\x15@my\t\t", "> @\"my notes/计划.md\""),
        ("\x15@test\t", "@src/two_test.rs\n> @test"),
    ] {
        chat.press(keys);
        chat.prompts(line);
    }
}
