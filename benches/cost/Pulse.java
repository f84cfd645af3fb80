import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import sun.misc.Unsafe;

/**
 * Says "ready". For each line of input it then serves that many requests, one a millisecond, and
 * prints their median and p99 in microseconds. A request maps memory, touches it and unmaps it,
 * which is what a reader of /proc can stall. It makes no garbage, so it needs no safepoint.
 */
public class Pulse {
    /** Above glibc's highest mmap threshold. */
    static final long MAPPING = 64 << 20;

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String line; (line = input.readLine()) != null; ) {
            long[] nanos = new long[Integer.parseInt(line)];
            for (int i = 0; i < nanos.length; i++) {
                LockSupport.parkNanos(1_000_000);
                long began = System.nanoTime();
                long address = unsafe.allocateMemory(MAPPING);
                unsafe.setMemory(address, 16 << 10, (byte) 1);
                unsafe.freeMemory(address);
                nanos[i] = System.nanoTime() - began;
            }
            Arrays.sort(nanos);
            System.out.println(nanos[nanos.length / 2] / 1e3 + " " + nanos[nanos.length * 99 / 100] / 1e3);
        }
    }
}
