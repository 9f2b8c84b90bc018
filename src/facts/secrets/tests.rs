use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::*;

/// Without the environment of whoever runs the tests.
fn knowing(file: &str) -> Secrets {
    Secrets { read: (values_in(file), Vec::new()).into(), ..Secrets::default() }
}

#[test]
fn what_stands_late_in_a_long_command_counts_too() {
    let mut secrets = knowing("");
    secrets.learn_from_command(&format!(
        "{}PGPASSWORD=set-inline-1 psql",
        "# ====\nx=1\n".repeat(3000)
    ));
    assert!(secrets.hide("set-inline-1").has_marks);
    assert_eq!(named_in(&format!("$run{}.env", " ".repeat(120_000)), "/".as_ref()), Some(".env"));
}

#[test]
fn a_name_alone_makes_no_value_secret() {
    for line in [
        "DB_PASSWORD=postgres",
        "DB_PASSWORD=Password",
        "AUTH_HOST=localhost:3000",
        "AUTH_SERVER=auth.example.com:8443",
        "AUTH_SERVER=10.20.30.40",
        "AUTH_ALLOWED=a.example.com, b.example.com",
        "AUTH_URL=https://auth.example.com/oauth2/callback",
        "AUTH_ADMIN=first.last@example.com",
        "PRIVATE_KEY=/etc/ssl/private/site.key",
        "GOOGLE_APPLICATION_CREDENTIALS=config/service-account.json",
        r"SSL_KEY=C:\certs\site",
        "SSH_AUTH_SOCK=/tmp/ssh-XXXXXXa1B2c3/agent.4711",
        "GIT_CONFIG_KEY_0=core.hooksPath",
        "SORT_KEY=created_at",
        "TOKEN_TTL=86400000",
        "SESSION_COOKIE_NAME=shop_session",
        "API_KEY=your-api-key-here",
        "API_KEY=${OTHER_KEY}",
        "API_KEY=$(pass show shop)",
        "API_KEY=xxxxxxxxxxxx",
        "NEXT_PUBLIC_KEY=pk_a1B2c3D4e5F6g7H8",
        "GIT_AUTHOR=someone-else",
        "DATABASE_URL=postgres://postgres:postgres@db:5432/shop",
    ] {
        assert_eq!(values_in(line), [], "{line}");
    }
}

#[test]
fn a_value_is_secret_for_what_it_is() {
    for (line, secret) in [
        ("DB_PASSWORD=hunter2hunter2", "hunter2hunter2"),
        ("SMTP_PASS=xkqjzmwpvbtrhdgs", "xkqjzmwpvbtrhdgs"),
        ("apiKey: QwXzPlmnBvCd", "QwXzPlmnBvCd"),
        ("PIN_SECRET=83920174", "83920174"),
        ("PASSPHRASE='correct horse battery'", "correct horse battery"),
        ("AWS_SECRET_ACCESS_KEY=/Jal7XUtnFE9I/K7MDeNG+bPx3fiCY", "/Jal7XUtnFE9I/K7MDeNG+bPx3fiCY"),
        (
            "SLACK_WEBHOOK_URL=https://hooks.example.com/T0/B0/a1B2c3D4e5F6g7H8i9",
            "a1B2c3D4e5F6g7H8i9",
        ),
        ("SENTRY_DSN=https://3f9a1c7e5b2d48f0a6c1@o1.example.com/7", "3f9a1c7e5b2d48f0a6c1"),
        ("AUTH_HEADER=Bearer a1B2c3D4e5F6g7H8i9", "a1B2c3D4e5F6g7H8i9"),
        ("URL=redis://:p%40ss-w0rd@cache", "p@ss-w0rd"),
        (r"DB_PASS='a\b4-c5-d6'", r"a\\b4-c5-d6"),
    ] {
        assert!(
            values_in(line).iter().any(|value| value.text == secret),
            "{line}: {:?}",
            values_in(line)
        );
    }
}

#[test]
fn an_address_loses_its_password_and_nothing_else() {
    let secrets = knowing("");
    assert_eq!(
        *secrets.hide("psql 'postgres://me:s3cr@t@db/x'"),
        "psql 'postgres://me:[hidden by Tenter: password]@db/x'"
    );
    for text in [
        "postgres://user:password@localhost/db",
        "postgres://{user}:{password}@{host}",
        "mysql://%s:%s@tcp",
        "amqp://guest:${PASS}@queue https://me:$TOKEN@host https://me:<secret>@host \
         https://me:******@host",
        "mongodb://admin:YOUR_PASSWORD@host ssh://git@example.com:22/a http://host:8080?to=a@b.c",
        // A mark must not keep a command from the one who approves it.
        "curl http://a:x1;reboot;@h http://a:x1$(reboot)@h",
    ] {
        assert_eq!(*secrets.hide(text), text);
    }
}

#[test]
fn a_token_is_found_behind_what_programs_print_before_it() {
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    for before in
        ["\x1b[1;32m", "\x1b[m", "%20", r"\u0020", "-p", "--token-", "TOKEN_", "x.", "Bearer "]
    {
        assert_eq!(
            *knowing("").hide(&format!("{before}{token}")),
            format!("{before}[hidden by Tenter: token]")
        );
    }
}

#[test]
fn fields_that_are_kept_whole_end_where_their_value_does() {
    let (secrets, value) = (knowing("KEY=s3cret-value"), "s3cret-value");
    let mut writer = secrets.writer().keeping_whole("whole");
    let given = json!({"a": ["whole", value], "whole": [{"b": value}, value],
        "c": {"whole": value}, value: value});
    serde_json::to_writer(&mut writer, &given).unwrap();
    let mark = "[hidden by Tenter: KEY]";
    assert_eq!(
        serde_json::from_slice::<Json>(&writer.finish()).unwrap(),
        json!({"a": ["whole", mark], "whole": [{"b": value}, value], "c": {"whole": value},
            value: mark})
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None,
        ..ProptestConfig::default() })]

    #[test]
    fn no_cut_leaves_much_of_a_secret(body in "([A-Z][0-9][a-z]){14}", kind in 0..4_usize,
        limit in 40..200_usize) {
        let text = match kind {
            0 => format!("ghp_{body}"),
            1 => format!("x!{body}"),
            2 => format!("https://me:{body}@host"),
            _ => format!("-----BEGIN PRIVATE KEY-----\n{body}\n{body}\n-----END PRIVATE KEY-----"),
        };
        let secrets = knowing(&format!("KEY=x!{}", if kind == 1 { &body } else { "other-value" }));
        let text = format!("some words come before it: {text} and some more come after it");
        for cut in [text::one_line(&text, limit).into(), text::clip(&text, limit)] {
            let hidden = secrets.hide(&cut);
            let is_left = |at: usize| hidden.contains(&body[at..at + 12]);
            prop_assert!(!(0..body.len() - 12).any(is_left), "{:?}", hidden);
            prop_assert_eq!(&*secrets.hide(&hidden), &*hidden);
        }
    }

    #[test]
    fn any_text_is_taken(text in "(\\PC|…|\\[… cut …\\]|\n|://|[:@=\"\\\\]|-----(BEGIN |END \
        )?|PRIVATE KEY|é[a1B]{30,40}|\\.env){0,30}") {
        let mut secrets = knowing(&text);
        secrets.learn_from_command(&text);
        may_name_a_file(&text);
        let hidden: Json = serde_json::from_slice(&secrets.hide_json(&json!([text])).unwrap()).unwrap();
        prop_assert_eq!(&hidden[0], &**secrets.hide(&text));
    }
}
