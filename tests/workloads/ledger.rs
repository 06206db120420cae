// A ledger that is slow in the way that its argument names.
use std::sync::{mpsc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

// Keeps the compiler from removing the work that made `value`.
fn keep<T>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&(&value as *const T)) };
    value
}

#[inline(never)]
fn is_known_account(accounts: &[String], name: &String) -> bool {
    accounts.contains(name)
}

#[inline(never)]
fn snapshot_accounts(accounts: &[String]) -> usize {
    keep(accounts.to_vec()).len()
}

#[inline(never)]
fn book_transfer(journal: &Mutex<u64>) {
    let mut entries = journal.lock().unwrap();
    thread::sleep(Duration::from_millis(5));
    *entries += 1;
}

#[inline(never)]
fn serve(fault: &str, accounts: &[String], journal: &Mutex<u64>) {
    let start = Instant::now();
    let mut turn = 0;
    while start.elapsed() < Duration::from_millis(1500) {
        turn += 7919;
        match fault {
            "search" => drop(keep(is_known_account(accounts, &accounts[turn % accounts.len()]))),
            "clone" => drop(keep(snapshot_accounts(accounts))),
            _ => book_transfer(journal),
        }
    }
}

fn main() {
    let fault = std::env::args().nth(1).unwrap();
    let accounts: Vec<String> = (0..20000).map(|i| format!("account-{i:08}")).collect();
    let journal = Mutex::new(0);
    let (_jobs, queue) = mpsc::channel::<u64>();
    thread::spawn(move || queue.iter().count());
    thread::scope(|scope| {
        for _ in 0..if fault == "lock" { 4 } else { 1 } {
            scope.spawn(|| serve(&fault, &accounts, &journal));
        }
    });
}
