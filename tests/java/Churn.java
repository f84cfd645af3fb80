import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * Says "ready". For each line of input it allocates 48 MiB, holding on to as many KiB of the newest
 * as the line says, and answers with the heap's max. Parallel resizes its survivor spaces to suit.
 */
public class Churn {
    static byte[][] held;

    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            held = new byte[Integer.parseInt(line)][];
            for (int count = 0; count < 48 * 1024; count++) held[count % held.length] = new byte[1008];
            System.out.println(Witness.max());
        }
    }
}
