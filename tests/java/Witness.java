import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;

/**
 * Says "ready", then answers each line of input with what JMX shows: "max" gives the heap's max,
 * and "pools" gives name=max pairs. With the argument "stay" it outlives its input.
 */
public class Witness {
    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            System.out.println(line.equals("pools") ? pools() : Long.toString(max()));
        }
        if (args.length > 0 && args[0].equals("stay")) Thread.sleep(600000);
    }

    static long max() {
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getMax();
    }

    static String pools() {
        StringBuilder pairs = new StringBuilder();
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() != MemoryType.HEAP) continue;
            if (pairs.length() > 0) pairs.append(',');
            pairs.append(pool.getName()).append('=').append(pool.getUsage().getMax());
        }
        return pairs.toString();
    }
}
