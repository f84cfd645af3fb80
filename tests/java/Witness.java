import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;

/**
 * Says "ready", then answers each line of input with what JMX shows: "max" gives the heap's max,
 * "pools" gives name=max pairs, and "committed" likewise. With the argument "stay" it outlives its
 * input.
 */
public class Witness {
    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            System.out.println(line.equals("max") ? Long.toString(max()) : pools(line));
        }
        if (args.length > 0 && args[0].equals("stay")) Thread.sleep(600000);
    }

    static long max() {
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getMax();
    }

    static String pools(String question) {
        StringBuilder pairs = new StringBuilder();
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() != MemoryType.HEAP) continue;
            if (pairs.length() > 0) pairs.append(',');
            MemoryUsage usage = pool.getUsage();
            long size = question.equals("committed") ? usage.getCommitted() : usage.getMax();
            pairs.append(pool.getName()).append('=').append(size);
        }
        return pairs.toString();
    }
}
