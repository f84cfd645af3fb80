import java.util.ArrayDeque;
import java.util.Deque;

/** Keeps as many MiB alive as its argument says, and replaces two of them every second. */
public class App {
    private static final int BLOCKS_IN_A_MIB = 16;

    public static void main(String[] args) throws InterruptedException {
        int blocks = Integer.parseInt(args[0]) * BLOCKS_IN_A_MIB;
        Deque<byte[]> live = new ArrayDeque<>();
        for (long count = 1; ; count++) {
            live.add(new byte[(1 << 20) / BLOCKS_IN_A_MIB]);
            if (live.size() > blocks) live.remove();
            // Otherwise a large young generation would, in time, all become resident.
            if (count % (128 * BLOCKS_IN_A_MIB) == 0) System.gc();
            Thread.sleep(500 / BLOCKS_IN_A_MIB);
        }
    }
}
