import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;

/**
 * Keeps 40 MiB, says "ready", and then slowly fills the old generation with garbage: 256 KiB at each
 * young collection, given -XX:MaxTenuringThreshold=0. The pauses give the CMS thread its turn.
 */
public class Promoter {
    static final byte[][] kept = new byte[40 * 32][];
    static byte[] promoted;
    static byte[] garbage;

    public static void main(String[] args) throws Exception {
        for (int index = 0; index < kept.length; index++) kept[index] = new byte[32 * 1024];
        GarbageCollectorMXBean young = ManagementFactory.getGarbageCollectorMXBeans().get(0);
        System.out.println("ready");
        for (int round = 0; round < 20000; round++) {
            promoted = new byte[256 * 1024];
            long collections = young.getCollectionCount();
            while (young.getCollectionCount() == collections) garbage = new byte[4096];
            Thread.sleep(30);
        }
    }
}
