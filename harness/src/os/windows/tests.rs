//! These need a second process, which is this binary again, running `helper`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::*;
use crate::error::ErrorKind;
use crate::journal::Journal;
use crate::os::{ProcessId, this_process};
use crate::process::port::{self, Port};
use crate::run::lock::Lock;
use crate::wait::{Deadline, Seen};

const ORDER: &str = "HELPER_ORDER";

#[test]
#[ignore = "the other tests start it"]
fn helper() {
    let Ok(order) = std::env::var(ORDER) else { return };
    let _held: Box<dyn Send> = match order.split_once(' ').unwrap_or((&order, "")) {
        ("listen", port) => Box::new(listen(port.parse().unwrap())),
        ("lock", path) => Box::new(Lock::acquire(path.as_ref()).unwrap()),
        ("start", order) => Box::new(Helper::start(order)),
        _ => Box::new(()),
    };
    println!("\nready");
    loop {
        std::thread::park();
    }
}

fn listen(port: u16) -> TcpListener {
    let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
    // Wine 8 names a socket's owner only once that has made such a call.
    listener.ttl().unwrap();
    listener
}

fn command(order: &str) -> Command {
    let mut command = Command::new(own_program());
    let name = "os::windows::tests::helper";
    command.args(["--ignored", "--exact", name, "--nocapture"]).env(ORDER, order);
    command
}

/// Ends a process, and all that is below it.
struct Family(ProcessId);

impl Drop for Family {
    fn drop(&mut self) {
        if self.0.is_alive() {
            descendants(self.0.pid, &BTreeSet::new()).iter().for_each(|below| kill(below.id));
            kill(self.0);
        }
    }
}

struct Helper(Child, Family);

impl Helper {
    fn start(order: &str) -> Self {
        let mut child = command(order).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "ready"));
        let id = process(child.id()).unwrap().id;
        Self(child, Family(id))
    }

    fn kill(&mut self) {
        kill(self.1.0);
        self.0.wait().unwrap();
    }
}

#[test]
fn a_process_is_known_by_its_creation_time() {
    let mut helper = Helper::start("stay");
    let (id, me) = (helper.1.0, this_process());
    let found = process(id.pid).unwrap();
    assert_eq!((found.parent, &found.name, found.ended), (me.id.pid, &me.name, false));
    assert!(me.name.starts_with("native_e2e-") && !me.name.ends_with(".exe"));
    assert!(command_line(id.pid).ends_with("tests::helper --nocapture"));

    let earlier = ProcessId { start: id.start - 1, ..id };
    kill(earlier);
    terminate(earlier);
    assert!(id.is_alive() && !earlier.is_alive());
    helper.kill();
    assert!(!id.is_alive() && process(id.pid).unwrap().ended);
}

#[test]
fn descendants_come_parents_first_and_without_the_spared() {
    let helper = Helper::start("start start stay");
    let root = helper.1.0.pid;
    let [child, grandchild] = &descendants(root, &BTreeSet::new())[..] else { panic!("not two") };
    assert_eq!((child.parent, grandchild.parent), (root, child.id.pid));
    assert!(descendants(root, &[child.id.pid].into()).is_empty());
}

#[test]
fn only_a_process_above_medium_integrity_is_elevated() {
    let (medium, high, system) = (0x2000, 0x3000, 0x4000);
    let found = (access::integrity_level().unwrap(), is_elevated());
    assert!([(medium, false), (high, true), (system, true)].contains(&found), "{found:x?}");
}

#[test]
fn a_lock_keeps_other_processes_out_until_its_holder_dies() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/lock");
    let mut helper = Helper::start(&format!("lock {}", path.display()));
    assert!(Lock::try_acquire(&path).unwrap().is_none());
    helper.kill();
    let held = Lock::acquire(&path).unwrap();
    assert!(Lock::try_acquire(&path).unwrap().is_none());
    drop(held);
    assert!(Lock::try_acquire(&path).unwrap().is_some());
}

#[test]
fn a_file_that_is_marked_as_in_use_can_still_be_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("owner");
    fs::write(&path, "text").unwrap();
    let marks = [(); 2].map(|()| Lock::share(&path).unwrap());
    assert!(Lock::is_shared(&path));
    assert_eq!(fs::read_to_string(&path).unwrap(), "text");
    drop(marks);
    assert!(!Lock::is_shared(&path));
}

#[test]
fn a_folder_is_locked_under_any_name_and_gets_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let held = open_to_lock(folder.path()).unwrap();
    held.lock().unwrap();
    let other_name = folder.path().canonicalize().unwrap().as_os_str().to_ascii_uppercase();
    assert!(open_to_lock(Path::new(&other_name)).unwrap().try_lock().is_err());
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_reserved_port_is_given_to_nobody_else_and_can_be_bound() {
    let port = Port::reserve().unwrap();
    let name = format!("native-e2e-port-{}", port.number);
    assert_eq!(claim_name(&name).err().unwrap().kind(), io::ErrorKind::AddrInUse);
    let number = port.number;
    let _listener = TcpListener::bind(("127.0.0.1", number)).unwrap();
    drop(port);
    assert!(claim_name(&name).is_ok());
    let others = (0..=u16::MAX).filter(|other| *other != number).collect();
    assert!(crate::os::free_port::find(&others).unwrap().is_none());
}

#[tokio::test]
async fn a_port_is_ours_only_if_our_child_or_its_child_listens() {
    let folder = tempfile::tempdir().unwrap();
    let journal = Journal::create(folder.path(), &Default::default()).unwrap();
    let [ours, theirs] = [(); 2].map(|()| Port::reserve().unwrap());
    let command = command(&format!("start listen {}", ours.number));
    let child = crate::process::Child::spawn("helper".into(), command, &journal).unwrap();
    let (_family, deadline) = (Family(child.id), Deadline::after(Duration::from_secs(60)));
    let is_ready = || async {
        let said = child.last_output();
        Ok(if said.contains("ready") { Seen::Ready(()) } else { Seen::Waiting(said) })
    };
    deadline.poll(is_ready).await.unwrap();

    let owned = ours.taken_by(&child, deadline).await.unwrap();
    assert_eq!(process(owned.holder.pid).unwrap().parent, child.id.pid);
    let _stranger = listen(theirs.number);
    let refusal = theirs.taken_by(&child, deadline).await.unwrap_err();
    assert!(matches!(refusal.kind(), ErrorKind::PortNotOurs { .. }), "{refusal}");
    assert!(port::is_served_by(ours.number, &child) && !port::is_served_by(theirs.number, &child));
}

#[test]
fn a_link_times_out_is_written_while_it_is_read_and_ends() {
    let (mut ours, mut theirs) = Duplex::pair().unwrap();
    ours.set_read_timeout(Some(Duration::from_micros(1))).unwrap();
    assert_eq!(ours.read(&mut [0]).unwrap_err().kind(), io::ErrorKind::TimedOut);
    ours.set_read_timeout(None).unwrap();

    let message: Vec<u8> = (0..1_000_000).map(|index: u32| (index % 251) as u8).collect();
    let (mut reader, mut echoed, length) = (ours.try_clone().unwrap(), Vec::new(), message.len());
    std::thread::scope(|scope| {
        scope.spawn(|| reader.read_to_end(&mut echoed).unwrap());
        scope.spawn(move || {
            io::copy(&mut theirs.try_clone().unwrap().take(length as u64), &mut theirs).unwrap()
        });
        ours.write_all(&message).unwrap();
    });
    assert!(echoed == message && ours.write_all(b"late").is_err());
}

#[test]
fn removal_outlasts_a_holder_and_names_one_that_stays() {
    let folder = tempfile::tempdir().unwrap();
    let tree = folder.path().join("tree");
    create_private_dir(&tree.join("inner")).unwrap();
    assert!(is_own_file(&tree));
    let mut permissions =
        File::create(tree.join("frozen")).unwrap().metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(tree.join("frozen"), permissions).unwrap();
    let mut unshared = File::options();
    unshared.write(true).create_new(true).share_mode(0);
    let held = unshared.open(tree.join("inner/held")).unwrap();

    assert!(remove_tree(&tree).is_err());
    fs::write(tree.join("a-witness"), "").unwrap();
    std::thread::scope(|scope| {
        let removal = scope.spawn(|| remove_tree(&tree));
        while tree.join("a-witness").exists() && !removal.is_finished() {
            std::thread::yield_now();
        }
        drop(held);
        removal.join().unwrap().unwrap();
    });
    assert!(!tree.exists());
}
