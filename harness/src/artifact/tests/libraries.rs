//! Libraries that are found by a run path: real ones for Linux, and made-up ones for the others.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use proptest::prelude::*;

use super::support::{APP, CLI, Repo, listing, text};
use crate::artifact::{Frozen, export, imports};

/// Compiles `source` to `out`. The words of `flags` are split at spaces.
fn cc(repo: &Repo, out: &str, source: &str, flags: &str) {
    repo.file(out, "");
    repo.file("source.c", source);
    let mut cc = Command::new("cc");
    cc.args(["-fPIC", "source.c", "-o", out]).args(flags.split_whitespace());
    assert!(cc.current_dir(&repo.root).status().unwrap().success());
}

/// A library whose function `name` returns `value`, which may call the function `next`.
fn library(repo: &Repo, out: &str, name: &str, value: &str, flags: &str) {
    let source = format!("int next(void); int {name}(void) {{ return {value}; }}");
    cc(repo, out, &source, &format!("-shared {flags}"));
}

const CALLS_FIRST: &str = "int first(void); int main(void) { return first(); }";

fn exit_code(program: &std::path::Path) -> i32 {
    Command::new(program).env_remove("LD_LIBRARY_PATH").status().unwrap().code().unwrap()
}

#[test]
fn an_app_runs_with_the_libraries_that_it_had_when_it_was_frozen() {
    let repo = Repo::new();
    library(&repo, "far/libnext.so", "next", "40", "");
    let flags = "-Wl,-soname,libfirst.so.1 -Lfar -lnext -Wl,-rpath,${ORIGIN}/../../../far";
    library(&repo, "a/b/lib/libfirst.so.1.2", "first", "next() + 1", flags);
    symlink("libfirst.so.1.2", repo.path("a/b/lib/libfirst.so.1")).unwrap();
    symlink("libfirst.so.1", repo.path("a/b/lib/libfirst.so")).unwrap();
    library(&repo, "a/b/app/plugins/liblate.so", "late", "1", "");
    repo.file("a/b/lib/notes.txt", "");
    let source = r#"#include <dlfcn.h>
        int first(void);
        int main(void) { return first() + ((int (*)(void))dlsym(dlopen("liblate.so", 1), "late"))(); }"#;
    let flags = "-La/b/lib -lfirst -ldl -Wl,-rpath-link,far \
                 -Wl,-rpath,/nowhere:$ORIGIN/../lib:$ORIGIN/plugins:$ORIGIN/gone";
    cc(&repo, "a/b/app/desk", source, flags);

    let pair = repo.prepare(&[(APP, "a/b/app/desk")]).unwrap();
    let expected =
        ["_up_/far/libnext.so", "desk", "plugins/liblate.so", "target/lib/libfirst.so.1.2"];
    assert_eq!(listing(&pair), expected);
    export(&pair, &repo.path("out")).unwrap();
    library(&repo, "far/libnext.so", "next", "50", "");
    let changed = repo.prepare(&[(APP, "a/b/app/desk")]).unwrap();
    for gone in ["a", "far"] {
        fs::remove_dir_all(repo.path(gone)).unwrap();
    }
    let other = Repo::new();
    let exported = other.prepare(&[(APP, repo.path("out").to_str().unwrap())]).unwrap();
    let codes = [pair, exported, changed].map(|it| exit_code(&it.lease().unwrap().pair.app.path));
    assert_eq!(codes, [42, 42, 52]);
}

#[test]
fn sidecars_and_the_cli_have_theirs_and_cargos_other_libraries_stay_behind() {
    let repo = Repo::new();
    repo.app("app", "{ bundle: { externalBin: ['side'] } }");
    repo.files(&[
        "debug/.cargo-lock",
        "debug/libapp.so",
        "debug/libapp.d",
        "debug/deps/libmacro.so",
    ]);
    library(&repo, "debug/deps/libnext.so", "next", "1", "");
    library(&repo, "debug/libfirst.so", "first", "next()", "-Ldebug/deps -lnext");
    repo.file("debug/libfirst.d", "");
    // The older tag also serves the libraries' own needs.
    let flags = "-Ldebug -lfirst -Wl,--disable-new-dtags,-rpath,$ORIGIN:$ORIGIN/deps,-rpath-link,debug/deps";
    cc(&repo, "debug/desk", CALLS_FIRST, flags);
    let with_its_own = |program: &str, folder: &str, run_path: &str, value: &str| {
        library(&repo, &format!("{folder}/libfirst.so"), "first", value, "");
        cc(&repo, program, CALLS_FIRST, &format!("-L{folder} -lfirst -Wl,-rpath,{run_path}"));
    };
    repo.file("debug/empty/file", "");
    with_its_own("debug/side", "debug/side-libs", "$ORIGIN/empty/../side-libs", "2");
    with_its_own("one/bin/tool", "one/lib", "$ORIGIN/../lib", "3");
    with_its_own("two/bin/tool", "two/lib", "$ORIGIN/../lib", "4");

    let pair = repo.prepare(&[(APP, "debug/desk"), (CLI, "one/bin/tool")]).unwrap();
    let frozen = listing(&pair).join(" ");
    let expected =
        "cli/tool lib/libfirst.so deps/libnext.so desk libfirst.so side side-libs/libfirst.so";
    assert_eq!(frozen, expected);
    export(&pair, &repo.path("out")).unwrap();
    let other_cli = repo.prepare(&[(APP, "out"), (CLI, "two/bin/tool")]).unwrap();
    for gone in ["debug", "one", "two"] {
        fs::remove_dir_all(repo.path(gone)).unwrap();
    }
    let codes = [pair, other_cli].map(|pair| {
        let lease = pair.lease().unwrap();
        let (Frozen { path: app, .. }, cli) = (lease.pair.app(), lease.pair.cli().unwrap());
        [app, &app.with_file_name("side"), &cli.path].map(|program| exit_code(program))
    });
    assert_eq!(codes, [[1, 2, 3], [1, 2, 4]]);
}

#[test]
fn the_systems_libraries_are_left_alone() {
    let repo = Repo::new();
    let up = "../".repeat(repo.root.iter().count());
    let flags = format!("-Wl,-rpath,$ORIGIN/{up}usr/$LIB");
    cc(&repo, "app/desk", "int main(void) { return 0; }", &flags);
    assert_eq!(listing(&repo.prepare(&[(APP, "app/desk")]).unwrap()), ["desk"]);
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn mach_o(run_paths: &[&str], needed: &[&str]) -> Vec<u8> {
    let (rpath, dylib) = (object::macho::LC_RPATH.0, object::macho::LC_LOAD_DYLIB.0);
    let all = run_paths.iter().map(|it| (rpath, it)).chain(needed.iter().map(|it| (dylib, it)));
    let command = |(kind, name): (u32, &&str)| {
        let mut bytes = [&words(&[kind, 128, 24, 0, 0, 0]), name.as_bytes()].concat();
        bytes.resize(128, 0);
        bytes
    };
    let count = (run_paths.len() + needed.len()) as u32;
    let header = words(&[0xfeed_facf, 0x0100_000c, 0, 2, count, count * 128, 0, 0]);
    header.into_iter().chain(all.flat_map(command)).collect()
}

/// A 64-bit image with one section, at offset and address 512, that imports from `dll`.
fn pe(dll: &str) -> Vec<u8> {
    let mut bytes = vec![0; 1024];
    let mut put = |at: usize, part: &[u8]| bytes[at..at + part.len()].copy_from_slice(part);
    put(0, b"MZ");
    put(60, &words(&[64, 0x4550, 0x0001_8664, 0, 0, 0, 240, 0x20b]));
    put(196, &words(&[16, 0, 0, 512, 40]));
    put(336, &words(&[512, 512, 512, 512]));
    put(512, &words(&[600, 0, 0, 700, 600]));
    put(700, dll.as_bytes());
    bytes
}

#[test]
fn a_mac_program_has_its_libraries_and_whole_frameworks() {
    let repo = Repo::new();
    let needed =
        ["@rpath/libone.dylib", "@rpath/Kit.framework/Versions/A/Kit", "/usr/lib/libz.dylib"];
    let thin = mach_o(&["@executable_path/../Frameworks"], &needed);
    let mut universal: Vec<_> = [0xcafe_babe, 1, 0x0100_000c, 0, 32, thin.len() as u32, 0, 0]
        .into_iter()
        .flat_map(u32::to_be_bytes)
        .collect();
    universal.extend(thin);
    fs::write(repo.program("x/app/desk", ""), universal).unwrap();
    let one = mach_o(&[], &["@loader_path/more/two.dylib", "@executable_path/three.dylib"]);
    fs::write(repo.file("x/Frameworks/libone.dylib", ""), one).unwrap();
    repo.files(&[
        "x/Frameworks/more/two.dylib",
        "x/Frameworks/more/other.dylib",
        "x/app/three.dylib",
    ]);
    repo.file("x/Frameworks/Kit.framework/Versions/A/Kit", "kit");
    symlink("Versions/A/Kit", repo.path("x/Frameworks/Kit.framework/Kit")).unwrap();

    let pair = repo.prepare(&[(APP, "x/app/desk")]).unwrap();
    let frozen = listing(&pair).join(" ").replace("target/Frameworks/", "");
    assert_eq!(frozen, "Kit.framework/Versions/A/Kit libone.dylib more/two.dylib desk three.dylib");
    assert_eq!(text(pair.dir.join("target/Frameworks/Kit.framework/Kit")), "kit");
}

#[test]
fn a_windows_program_has_the_dlls_beside_it_but_only_those_of_cargos_that_it_imports() {
    let repo = Repo::new();
    repo.app("app", "{}");
    fs::write(repo.program("debug/desk", ""), pe("core.dll")).unwrap();
    for file in [".cargo-lock", "core.dll", "core.d", "app_lib.dll", "app_lib.d", "Vendor.DLL"] {
        repo.file(&format!("debug/{file}"), "");
    }
    let pair = repo.prepare(&[(APP, "debug/desk")]).unwrap();
    assert_eq!(listing(&pair), ["Vendor.DLL", "core.dll", "desk"]);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_damaged_program_names_no_more_than_it_holds(
        format in 0..3_usize,
        damage in prop::collection::vec((0..1024_usize, any::<u8>()), 1..24),
    ) {
        let elf = fs::read("/bin/true").unwrap();
        let mut bytes = [elf, mach_o(&["a", "b"], &["c"]), pe("d")][format].clone();
        let length = bytes.len();
        damage.into_iter().for_each(|(at, byte)| bytes[at % length] = byte);
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let imports = imports::read(file.path()).unwrap_or_default();
        prop_assert!(imports.needed.iter().all(|name| name.chars().count() < length));
    }
}
