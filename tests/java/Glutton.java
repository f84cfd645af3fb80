import java.util.ArrayList;
import java.util.List;

/** Says "ready". At a line of input it fills its heap; at the end of input it exits. */
public class Glutton {
    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        if (System.in.read() < 0) return;
        List<byte[]> kept = new ArrayList<>();
        while (true) kept.add(new byte[256 * 1024]);
    }
}
