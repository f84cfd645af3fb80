/** Says "ready", and sleeps for as many milliseconds as its argument says. */
public class Nap {
    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        Thread.sleep(Long.parseLong(args[0]));
    }
}
