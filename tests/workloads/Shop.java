// Computes, allocates and contends for a lock, for as many seconds as the first argument says.
// With a second, it then dies without a word, as a killed JVM does.
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.stream.IntStream;

public class Shop {
    static final Object TILL = new Object();
    static volatile Object shelf;

    static int paths(int across, int down) {
        return across * down == 0 ? 1 : paths(across - 1, down) + paths(across, down - 1);
    }

    static void restock() {
        HashMap<String, byte[]> goods = new HashMap<>();
        IntStream.range(0, 2000).forEach(i -> goods.put("item " + i, new byte[i]));
        shelf = goods;
    }

    static void serve(long deadline) {
        while (System.nanoTime() < deadline) {
            synchronized (TILL) {
                shelf = paths(11, 11);
            }
            restock();
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        long deadline = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000_000L;
        List<Thread> clerks = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            clerks.add(new Thread(() -> serve(deadline), System.getProperty("clerk", "clerk")));
            clerks.get(i).start();
        }
        for (Thread clerk : clerks)
            clerk.join();
        if (arguments.length > 1)
            Runtime.getRuntime().halt(0);
    }
}
