//! The `terminal_*` tools, on a real pseudo-terminal.

use serde_json::{Value, json};

use crate::support::*;

const READY: &str = "[wait: stdin_read]\n[session: running]";

/// The patch that turns terminals on. `backend` and `tools` are the configs of its two rows.
pub fn rows(backend: &str, tools: &str) -> String {
    format!(
        "- insert:
    - {{ id: terminal-bash, name: '@deepseek-ai/dsh-terminal-bash', config: {{ {backend} }} }}
    - {{ id: tool-terminal, name: '@deepseek-ai/dsh-tool-terminal', config: {{ {tools} }} }}"
    )
}

fn open() -> Reply {
    call("terminal_open", json!({ "type": "shell" }))
}

/// A call about the first terminal.
fn on_first(tool: &str, mut arguments: Value) -> Reply {
    arguments["sessionId"] = "pty-1".into();
    call(&format!("terminal_{tool}"), arguments)
}

fn send(text: &str) -> Reply {
    on_first("send", json!({ "text": text }))
}

fn signal(name: &str) -> Reply {
    on_first("signal", json!({ "signal": name }))
}

/// Types nothing.
fn wait() -> Reply {
    send("").with("submit", false)
}

#[cfg(unix)]
fn press(key: &str) -> Reply {
    send(key).with("submit", false)
}

#[test]
fn the_tools_are_off_until_their_rows_are_added() {
    let world = World::native();
    let [result] = world.calls([open()]);
    result.has("unknown tool");
    let alone = world.patch("- insert: [{ id: tool-terminal, name: '@deepseek-ai/dsh-tool-terminal' }]");
    alone.headless().fails().stderr.has("`terminals`");
}

#[test]
#[cfg_attr(unix, ignore = "needs PowerShell")]
fn powershell_keeps_its_state_asks_and_is_interrupted() {
    let world =
        World::native().patch(&rows("shellDialect: pwsh, timeoutMs: 100000, idleSilenceMs: 1000", ""));
    // Only silence tells that PowerShell waits, and on a slow machine it is also silent at work. So after each step
    // the model waits until it has read the text beside it.
    let steps = [
        (open(), "dsh>"),
        (send("$kept = 6; 'ke' + 'pt!'"), "kept!\ndsh>"),
        (send("'Hi ' + (Read-Host ('Na' + 'me'))"), "Name:"),
        (send("Ada"), "Hi Ada\ndsh>"),
        (send("'as' + 'leep'; Start-Sleep 500"), "asleep"),
        (signal("SIGINT"), "dsh>"),
        (send("$kept * 7"), "42\ndsh>"),
        (send("exit 3"), "[session: exited code=3"),
    ];
    world.model.answers(move |request| {
        let (mut step, mut read) = (0, String::new());
        for result in request.results() {
            read += result
                .split_once("\n[wait: ")
                .filter(|(_, end)| end.contains("running"))
                .map_or(&result, |(text, _)| text);
            if read.replace("(no new output)", "").contains(steps[step].1) {
                (step, read) = (step + 1, String::new());
            }
        }
        match steps.get(step) {
            None => done(),
            Some((next, _)) if read.is_empty() => next.clone(),
            Some(_) => wait(),
        }
    });
    world.headless().ok();
    world.results().concat().has("delivered SIGINT").has(READY).lacks("Error");
}

#[cfg(unix)]
mod bash {
    use super::*;

    /// No send returns for silence, however slow the machine is.
    const PATIENT: &str = "idleSilenceMs: 100000, timeoutMs: 100000";

    fn world(backend: &str) -> World {
        World::new().patch(&rows(backend, ""))
    }

    #[test]
    fn a_shell_has_a_terminal_of_its_own_and_keeps_its_state() {
        let world = world(&format!("{PATIENT}, rows: 11, cols: 99"));
        world.file("sub/a.txt", "");
        let [opened, twin, _, state, _, size, drawn, env, listed, exited, late, page, closed, gone] = world
            .calls([
                open().with("name", "main").with("cwd", "sub"),
                open().with("name", "main"),
                send("KEPT=你好; PS1=other"),
                send("echo $KEPT *"),
                send("cat >tabs <<END\n\tx\nEND"),
                send("stty size </dev/tty >/dev/stderr"),
                send(r"printf '1%%\r\033[31m99%%\033[0m\n'"),
                send("env"),
                call("terminal_list", json!({})),
                send("exit 7"),
                send("true"),
                on_first("read", json!({ "offset": 1, "count": 2 })),
                on_first("close", json!({})),
                send("true"),
            ]);
        assert_eq!(opened, "started terminal session pty-1 (main) [type: shell]\ndsh> ");
        twin.reports_error().has("\"main\"");
        assert_eq!(state, format!("echo $KEPT *\n你好 a.txt\ndsh> \n{READY}"));
        assert_eq!(world.text("sub/tabs"), "\tx\n");
        size.has("\n11 99\n");
        drawn.has("\n99%\ndsh> ");
        env.has("DSH_PTY_SESSION_ID=pty-1").lacks(API_KEY);
        listed.has("pty-1 (main) [shell] running pid=");
        exited.has("[wait: session_exit]\n[session: exited code=7 signal=null]");
        late.reports_error().has("code=7");
        page.has("dsh> exit 7\nexit\n[lines: 1-3 of ");
        assert_eq!(closed, "closed terminal session pty-1");
        gone.reports_error().has("those open: none");
        assert!(!world.exists("../home/.bash_history"));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_question_is_noticed_without_waiting_for_silence() {
        let world = world(PATIENT);
        world.file(
            "ask.sh",
            "sleep 0.5; read -p 'Name? ' name; read -s secret </dev/tty; echo $name ${#secret}",
        );
        let [_, question, too_long, _, answer, _, _, covered] = world.calls([
            open(),
            send("bash ask.sh"),
            send(&"x".repeat(5000)),
            send("Ada"),
            send("hush"),
            send("(until [ -e go ]; do sleep 0.05; done; echo late; touch said) &"),
            bash("touch go; until [ -e said ]; do sleep 0.05; done"),
            wait(),
        ]);
        assert_eq!(question, format!("bash ask.sh\nName? \n{READY}"));
        too_long.reports_error().has("nothing was sent");
        answer.has("Ada 4\ndsh> ").lacks("hush");
        covered.has("late\n").has(READY);
    }

    #[test]
    fn a_signal_and_job_kill_each_stop_the_program_and_not_the_shell() {
        let world = world(PATIENT);
        let start = |name: &str| {
            send(&format!("sh -c 'echo $$ >{name}; exec sleep 500'")).with("run_in_background", true)
        };
        let started = |name: &str| bash(&format!("until [ -s {name} ]; do sleep 0.05; done"));
        let output = |id: &str| call("job_output", json!({ "job_id": id, "wait": true }));
        let [_, shell, job, _, busy, signalled, ended, _, _, _, killed, _, typed] = world.calls([
            open(),
            signal("SIGKILL"),
            start("a.pid"),
            started("a.pid"),
            wait(),
            signal("SIGTERM"),
            output("pty-send-1"),
            start("b.pid"),
            started("b.pid"),
            call("job_kill", json!({ "job_id": "pty-send-2" })),
            output("pty-send-2"),
            send("sh -c 'sleep 0.3; exit 4'"),
            send("echo status $?"),
        ]);
        shell.reports_error().has("close the terminal");
        assert_eq!(job, "started background job pty-send-1");
        busy.reports_error().has("busy");
        signalled.has("delivered SIGTERM");
        ended.has("Terminated").has("[status: completed, wait: stdin_read]");
        killed.has("[status: killed");
        typed.has("status 4");
        world.wait_gone("a.pid");
        world.wait_gone("b.pid");
    }

    #[test]
    fn a_flood_is_bounded() {
        let backend = format!("{PATIENT}, scrollbackLines: 50, maxReadBytes: 120");
        let world = World::new().patch(&rows(&backend, "maxResultBytes: 150"));
        let [_, flood, page] =
            world.calls([open(), send("yes 你好 | head -n 5000"), on_first("read", json!({}))]);
        assert!(flood.has("你好\ndsh> ").has("[output truncated]").len() <= 150);
        assert!(page.has(" of 50]\n[output truncated]").len() <= 150);
    }

    #[test]
    fn a_send_that_never_ends_times_out_and_ctrl_c_stops_the_program() {
        let world = world("timeoutMs: 1000");
        let is_opened = |result: &String| result.starts_with("started");
        // The limit also holds for the start and for Ctrl-C, so on a slow machine the model repeats those.
        world.model.answers(move |request| {
            let results = request.results();
            let Some(opened) = results.iter().position(is_opened) else { return open() };
            let next = match results[opened + 1..].last() {
                None => send("yes"),
                Some(last) if last.contains("dsh> ") => return done(),
                Some(_) => press("\u{3}"),
            };
            next.with("sessionId", results[opened].split(' ').nth(3).unwrap())
        });
        world.headless().ok();
        let results = world.results();
        results[results.iter().position(is_opened).unwrap() + 1].has("[wait: timeout]");
    }

    #[test]
    fn silence_ends_a_send_and_later_output_is_not_lost() {
        let world = world("idleSilenceMs: 200, timeoutMs: 100000");
        world.file("late.sh", "until [ -e go ]; do sleep 0.05; done; echo afterwards; touch said");
        let [_, silent, _, later] = world.calls([
            open(),
            send("sh late.sh"),
            bash("touch go; until [ -e said ]; do sleep 0.05; done"),
            wait(),
        ]);
        silent.has("[wait: inferred_idle]");
        later.has("afterwards\n");
    }

    #[test]
    fn the_sandbox_holds_and_nothing_outlives_a_close_or_the_agent() {
        let world = world(PATIENT);
        let second = |reply: Reply| reply.with("sessionId", "pty-2");
        let [_, denied, _, _, alive, _, _] = world.calls([
            open(),
            send("touch inside ../home/outside"),
            send("nohup sleep 500 </dev/null >/dev/null 2>&1 & echo $! >a.pid"),
            on_first("close", json!({})),
            bash("kill -0 $(cat a.pid)"),
            open(),
            second(send("nohup sleep 500 </dev/null >/dev/null 2>&1 & echo $! >b.pid")),
        ]);
        denied.has("[sandbox: file access denied under workspace-write mode]");
        assert!(world.exists("inside") && !world.exists("../home/outside"));
        alive.has("[exit code: 1]");
        world.wait_gone("b.pid");
    }

    #[test]
    fn nothing_outlives_a_kill_of_qdsh() {
        let world = world(PATIENT);
        world.model.steps([open(), send("sh -c 'trap \"\" HUP; echo $$ >a.pid; exec sleep 500'")]);
        let running = world.spawn(&["headless", "Go."]);
        world.pid("a.pid");
        running.signal(Signal::KILL);
        world.wait_gone("a.pid");
    }

    #[test]
    fn a_terminal_that_cannot_start_says_why() {
        let [kind, folder] = world("").calls([open().with("type", "zsh"), open().with("cwd", "missing")]);
        kind.reports_error().has("the types are: shell");
        folder.reports_error().has("cannot enter");
        let [exited] = world(&format!("{PATIENT}, shellArgs: [-c, 'echo broken; exit 9']")).calls([open()]);
        exited.reports_error().has("code=9").has("broken");
        world("rows: 0").headless().fails().stderr.has("rows");
    }

    #[test]
    #[cfg(target_os = "linux")]
    #[ignore = "needs Python"]
    fn a_python_prompt_computes_and_survives_ctrl_c() {
        let [_, prompt, _, sum, _, interrupted, left] = world(PATIENT).calls([
            open(),
            send("python3 -q"),
            send("def twice(n):\n    return 2 * n\n"),
            send("twice(21), '你好'"),
            send("input('Name? ')"),
            press("\u{3}"),
            press("\u{4}"),
        ]);
        prompt.has(&format!(">>> \n{READY}"));
        sum.has(&format!("(42, '你好')\n>>> \n{READY}"));
        interrupted.has("KeyboardInterrupt").has(READY);
        left.has("dsh> ");
    }
}
