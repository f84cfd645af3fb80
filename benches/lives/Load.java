import java.io.InputStream;
import java.net.URL;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import javax.jms.BytesMessage;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;

/**
 * A light and uneven load on a server on loopback: Load SERVER KEEP SIZE RATE BURST_MINUTES SECONDS SEED SHAPE STRETCH.
 *
 * <p>Beside the plain requests, RATE requests a second leave something behind. For a web server, KEEP
 * and SIZE go to visit.jsp. The others keep SIZE records of 8 KiB, or all of them if SIZE is 0.
 * Every BURST_MINUTES, the plain requests come twelve times as fast for a minute. SHAPE says how RATE
 * changes over time, and STRETCH slows that down.
 */
public class Load {
    static final double PLAIN_RATE = 2;
    static final byte[] RECORD = new byte[8192];

    interface Server {
        void request(boolean keeps) throws Exception;
    }

    public static void main(String[] args) throws Exception {
        int size = Integer.parseInt(args[2]), burstMinutes = Integer.parseInt(args[4]);
        double rate = Double.parseDouble(args[3]), pace = 1, plainDue = 0, keptDue = 0;
        Server server = connect(args[0], args[1], size);
        Random random = new Random(Long.parseLong(args[6]));
        ExecutorService threads = Executors.newCachedThreadPool();
        Semaphore inFlight = new Semaphore(100);
        long start = System.nanoTime();
        for (int tick = 0; tick < Integer.parseInt(args[5]) * 4; tick++) {
            // The pace wanders by about a fifth, over a minute or two.
            pace = Math.max(0.3, pace + (1 - pace) * 0.004 + random.nextGaussian() * 0.018);
            boolean isBurst = burstMinutes > 0 && tick / 240 % burstMinutes == burstMinutes - 1;
            plainDue += pace * PLAIN_RATE * (isBurst ? 12 : 1) / 4;
            keptDue += pace * shape(args[7], tick / 240.0 / Double.parseDouble(args[8])) * rate / 4;
            while (plainDue >= 1 || keptDue >= 1) {
                boolean keeps = keptDue >= 1;
                if (keeps) keptDue--; else plainDue--;
                if (!inFlight.tryAcquire()) continue;
                threads.execute(() -> {
                    try {
                        server.request(keeps);
                    } catch (Exception error) {
                        System.out.println(error);
                    } finally {
                        inFlight.release();
                    }
                });
            }
            Thread.sleep(Math.max(0, tick * 250L - (System.nanoTime() - start) / 1_000_000));
        }
        System.exit(0);
    }

    /** A factor that is about 1 on average over the first 40 minutes. */
    static double shape(String name, double minute) {
        return switch (name) {
            case "waves" -> 1 - 0.9 * Math.cos(2 * Math.PI * minute / 13);
            case "steps" -> minute % 3.5 < 2.5 ? 0 : 3.5;
            case "late" -> minute < 14 ? 0 : 40 / 26.0;
            case "faster" -> minute / 20;
            case "doubles" -> minute < 24 ? 5 / 7.0 : 10 / 7.0;
            default -> 1;
        };
    }

    static Server connect(String server, String keep, int size) throws InterruptedException {
        for (int attempt = 0; attempt < 300; attempt++) {
            try {
                Server connected = switch (server) {
                    case "zookeeper" -> zookeeper(size);
                    case "activemq" -> activemq(size);
                    case "h2" -> h2(size);
                    default -> keeps -> visit(keeps ? "?keep=" + keep + "&size=" + size : "");
                };
                connected.request(false);
                return connected;
            } catch (Exception notUpYet) {
                Thread.sleep(2000);
            }
        }
        throw new IllegalStateException("The server did not come up.");
    }

    static void visit(String query) throws Exception {
        try (InputStream page = new URL("http://127.0.0.1:8080/shop/visit.jsp" + query).openStream()) {
            page.readAllBytes();
        }
    }

    static Server zookeeper(int size) throws Exception {
        new java.net.Socket("127.0.0.1", 2181).close();
        ZooKeeper zoo = new ZooKeeper("127.0.0.1:2181", 40_000, event -> {});
        zoo.create("/lock", RECORD, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
        AtomicInteger made = new AtomicInteger();
        return keeps -> {
            if (!keeps) {
                for (int read = 0; read < 5; read++) zoo.getData("/lock", true, null);
                return;
            }
            int number = made.incrementAndGet();
            zoo.create("/job-" + number, RECORD, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
            if (size > 0 && number > size) zoo.delete("/job-" + (number - size), -1);
        };
    }

    /** The consumer is away until SIZE messages wait, and then catches up. */
    static Server activemq(int size) throws Exception {
        javax.jms.Connection connection = new ActiveMQConnectionFactory("tcp://127.0.0.1:61616").createConnection();
        connection.start();
        Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        MessageProducer producer = session.createProducer(null);
        MessageConsumer prices = session.createConsumer(session.createTopic("prices"));
        AtomicInteger sent = new AtomicInteger();
        return keeps -> {
            synchronized (session) {
                BytesMessage message = session.createBytesMessage();
                message.writeBytes(RECORD);
                producer.send(keeps ? session.createQueue("orders") : session.createTopic("prices"), message);
                if (!keeps) prices.receive(1000);
                if (keeps && sent.incrementAndGet() % size == 0) {
                    MessageConsumer orders = session.createConsumer(session.createQueue("orders"));
                    while (orders.receive(1000) != null) continue;
                    orders.close();
                }
            }
        };
    }

    static Server h2(int size) throws Exception {
        java.sql.Connection database = DriverManager.getConnection("jdbc:h2:tcp://127.0.0.1/mem:shop");
        database.createStatement().execute("create table events(id identity primary key, body varbinary)");
        PreparedStatement insert = database.prepareStatement("insert into events(body) values (?)");
        PreparedStatement expire = database.prepareStatement("delete from events where id <= (select max(id) from events) - " + size);
        PreparedStatement report = database.prepareStatement(
            "select mod(x, 50) lot, max(concat('order ', x)) from system_range(1, 800) r(x) where rand() < 2 group by lot");
        insert.setBytes(1, RECORD);
        return keeps -> {
            synchronized (database) {
                (keeps ? insert : report).execute();
                if (keeps && size > 0) expire.execute();
            }
        };
    }
}
