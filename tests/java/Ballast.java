import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Says "ready", then takes memory as each line of input asks, and answers with the bytes of heap in
 * use and the number of loaded classes. Sizes are in MiB.
 *
 * <pre>
 * threads COUNT    classes COUNT    buffers SIZE    file SIZE PATH    process SIZE
 * heap SIZE        fill
 * </pre>
 */
public class Ballast {
    static final int MIB = 1 << 20;
    static final List<Object> kept = new ArrayList<>();
    static final Random random = new Random(1);

    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            obey(line.split(" "));
            System.out.println(
                    used() + " " + ManagementFactory.getClassLoadingMXBean().getLoadedClassCount());
        }
        System.exit(0);
    }

    static void obey(String[] words) throws Exception {
        int amount = words.length > 1 ? Integer.parseInt(words[1]) : 0;
        switch (words[0]) {
            case "threads": startThreads(amount); break;
            case "classes": new Loader().defineClasses(amount); break;
            case "buffers": while (amount-- > 0) kept.add(ByteBuffer.allocateDirect(MIB)); break;
            case "file": writeFile(amount, words[2]); break;
            case "process": startProcess(amount); break;
            case "heap": for (int i = 0; i < amount * 64; i++) kept.add(new byte[MIB / 64]); break;
            case "fill": fill(); break;
            default: throw new IllegalArgumentException(words[0]);
        }
    }

    static long used() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    /** Like a busy pool: each thread has been deep in its stack, and one in ten still is. */
    static void startThreads(int count) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            int depth = i % 10 == 0 ? 120 : 5;
            new Thread(() -> {
                descend(300, () -> {});
                started.countDown();
                while (true) descend(depth, LockSupport::park);
            }).start();
        }
        started.await();
    }

    static void descend(int depth, Runnable atBottom) {
        if (depth > 0) descend(depth - 1, atBottom);
        else atBottom.run();
    }

    static void writeFile(int size, String path) throws IOException {
        byte[] block = new byte[MIB / 16];
        try (FileOutputStream file = new FileOutputStream(path)) {
            for (int i = 0; i < size * 16; i++) file.write(block);
            file.getFD().sync();
        }
    }

    /** dd fills its buffer, then blocks for good on a pipe that nobody drains. */
    static void startProcess(int size) throws IOException {
        Process dd = new ProcessBuilder("/bin/dd", "if=/dev/zero", "bs=" + size + "M").start();
        dd.getInputStream().read();
        kept.add(dd);
    }

    /** A cache entry of about 8 KiB: a payload, small objects, and links to other entries' keys. */
    static class Entry {
        final byte[] payload = new byte[random.nextInt(15000)];
        final long[] key = new long[2];
        final Object[] fields = new Object[12];

        Entry(Entry[] table) {
            for (int i = 0; i < 8; i++) fields[i] = new int[4];
            for (int i = 8; i < 12; i++) {
                Entry other = table[random.nextInt(table.length)];
                if (other != null) fields[i] = other.key;
            }
        }
    }

    /**
     * Grows a cache to half of the free heap, replaces entries at random so that the old generation
     * is collected, then allocates until the heap is exhausted, and lets it all go.
     */
    static void fill() {
        Entry[] table = new Entry[(int) ((Runtime.getRuntime().maxMemory() - used()) / 2 / 8000)];
        Object[] chain = null;
        try {
            for (int i = 0; i < table.length; i++) table[i] = new Entry(table);
            for (int i = 0; i < table.length; i++) {
                table[random.nextInt(table.length)] = new Entry(table);
            }
            while (true) chain = new Object[] {chain, table, new byte[MIB / 32 - 64]};
        } catch (OutOfMemoryError full) {
            table = null;
            chain = null;
        }
    }

    static class Loader extends ClassLoader {
        void defineClasses(int count) throws IOException {
            for (int i = 0; i < count; i++) {
                byte[] file = classFile("Generated" + i);
                kept.add(defineClass(null, file, 0, file.length));
            }
        }

        /** An abstract class with 30 methods, which takes about as much metaspace as a real one. */
        static byte[] classFile(String name) throws IOException {
            int methods = 30;
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            DataOutputStream out = new DataOutputStream(bytes);
            out.writeInt(0xCAFEBABE);
            shorts(out, 0, 52, 6 + methods);
            text(out, name);
            text(out, "java/lang/Object");
            text(out, "()V");
            for (int index = 1; index <= 2; index++) {
                out.writeByte(7);
                out.writeShort(index);
            }
            for (int i = 0; i < methods; i++) text(out, "method" + i);
            shorts(out, 0x421, 4, 5, 0, 0, methods);
            for (int i = 0; i < methods; i++) shorts(out, 0x401, 6 + i, 3, 0);
            shorts(out, 0);
            return bytes.toByteArray();
        }

        static void text(DataOutputStream out, String text) throws IOException {
            out.writeByte(1);
            out.writeUTF(text);
        }

        static void shorts(DataOutputStream out, int... values) throws IOException {
            for (int value : values) out.writeShort(value);
        }
    }
}
