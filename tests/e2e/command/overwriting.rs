//! No command writes over a file that it reads or runs.

use std::{fs, os::unix::fs::symlink};

use knight_tests::{Client, binary, command};
use tempfile::TempDir;

#[test]
fn a_file_that_is_read_or_run_is_never_written() {
    const SAME: &str = "would write to a file that this command reads or runs";
    for (script, text, message) in [
        ("$0 check --input f.svg --save f.svg true", "1\n8 0 0 7 0\n", SAME),
        ("$0 check --input - --save link.svg true <f.svg", "1\n8 0 0 7 0\n", SAME),
        ("$0 check --save f.svg sh f.svg", "echo 0\n", SAME),
        ("$0 check --save f.svg sh -c 'sh ./f.svg'", "echo 0\n", SAME),
        ("PATH=$PWD:$PATH; cd /; $0 check --save $OLDPWD/f.svg f.svg", "echo 0\n", SAME),
        ("$0 map --board f.svg --image f.svg", "S..\n..T\n", SAME),
        ("$0 show --board f.svg --image link.svg", "S..\n..T\n", SAME),
        ("$0 map --board f.svg >>f.svg", "S..\n..T\n", SAME),
        ("$0 f.svg >>f.svg", "1\n8 0 0 7 0\n", SAME),
        ("$0 --append <f.svg >>link.svg", "from,to\na1,h8\n", SAME),
        ("$0 health --addr 127.0.0.1:1 --cacert f.svg >>f.svg", "-----BEGIN \n", SAME),
        ("$0 f.svg >>f.svg 2>&1", "1\n8 0 0 7 0\n", ""),
    ] {
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("f.svg");
        fs::write(&file, text).unwrap();
        symlink(&file, folder.path().join("link.svg")).unwrap();
        let mut shell = command("sh");
        shell.args(["-c", script]).arg(binary("knight-client")).current_dir(&folder);
        Client::spawn(&mut shell).feed("").finish().fails(2, message);
        assert_eq!(fs::read_to_string(&file).unwrap(), text, "{script}");
    }
}
