// A service in the state that its argument names. It prints "ready" once it is in that state.
import java.io.*;
import java.net.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

public class Stuck {
    static final Object catalog = new Object();
    static final ReentrantLock ledger = new ReentrantLock();
    static final ReentrantReadWriteLock index = new ReentrantReadWriteLock();
    static final CyclicBarrier both = new CyclicBarrier(2);
    static final CountDownLatch taken = new CountDownLatch(1);
    static volatile long sink;

    interface Job { void run() throws Exception; }

    static void start(int count, Job job) {
        while (count-- > 0)
            new Thread(() -> {
                try { job.run(); } catch (Exception e) { throw new RuntimeException(e); }
            }, "GET https://shop.example/cart?user=\"canaryThread\" #" + count).start();
    }

    static void reloadCatalog() throws Exception {
        synchronized (catalog) { taken.countDown(); Thread.sleep(600_000); }
    }
    static void lookUpPrice() throws Exception {
        taken.await();
        synchronized (catalog) { sink++; }
    }
    static void rebuildIndex() {
        index.writeLock().lock();
        taken.countDown();
        for (;;) sink++;
    }
    static void searchIndex() throws Exception { taken.await(); index.readLock().lock(); }
    static void postEntry() throws Exception {
        synchronized (catalog) { taken.countDown(); both.await(); ledger.lock(); }
    }
    static void writeAudit() throws Exception {
        ledger.lock();
        both.await();
        synchronized (catalog) { sink++; }
    }
    static void fetchRates(int port) throws Exception {
        new URL("http://127.0.0.1:" + port).openConnection().getInputStream();
    }
    static void fillCache() throws Exception {
        for (var kept = new java.util.ArrayList<byte[]>(); ; Thread.sleep(10))
            kept.add(new byte[200_000]);
    }
    static void nextJob() throws Exception { synchronized (catalog) { catalog.wait(); } }

    public static void main(String[] words) throws Exception {
        ((ThreadPoolExecutor) Executors.newFixedThreadPool(8)).prestartAllCoreThreads();
        Executors.newScheduledThreadPool(1).schedule(() -> sink++, 1, TimeUnit.HOURS);
        InetAddress here = InetAddress.getLoopbackAddress();
        ServerSocket door = new ServerSocket(0, 9, here), deaf = new ServerSocket(0, 9, here);
        start(1, door::accept);
        start(1, java.nio.channels.Selector.open()::select);
        switch (words[0]) {
        case "healthy": start(3, Stuck::nextJob); break;
        case "contended": start(1, Stuck::reloadCatalog); start(5, Stuck::lookUpPrice); break;
        case "computing": start(1, Stuck::rebuildIndex); start(4, Stuck::searchIndex); break;
        case "unanswered": start(3, () -> fetchRates(deaf.getLocalPort())); break;
        case "leaking": start(1, Stuck::fillCache); break;
        case "deadlocked":
            start(1, Stuck::postEntry); start(1, Stuck::writeAudit); start(3, Stuck::lookUpPrice);
        }
        Thread.sleep(500);
        System.out.println("ready");
        System.in.read();
        System.exit(deaf.isClosed() ? 1 : 0);
    }
}
