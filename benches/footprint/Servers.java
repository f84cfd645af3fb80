import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.URL;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** Starts "tomcat" or "zookeeper" with clients on loopback, warms it up, then acts as Ballast. */
public class Servers {
    static final String HOST = "127.0.0.1";
    static final CountDownLatch warm = new CountDownLatch(1500);

    public static void main(String[] args) throws Exception {
        if (args[0].equals("tomcat")) tomcat();
        else zooKeeper();
        warm.await();
        Ballast.main(args);
    }

    static void tomcat() throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("/data");
        Connector connector = tomcat.getConnector();
        connector.setPort(8080);
        connector.setProperty("address", HOST);
        connector.setProperty("compression", "on");
        connector.setProperty("minSpareThreads", "200");
        Context context = tomcat.addContext("", "/data");
        Tomcat.addServlet(context, "orders", new Orders());
        context.addServletMappingDecoded("/", "orders");
        tomcat.start();
        URL url = new URL("http://" + HOST + ":8080/orders?customer=7");
        for (int i = 0; i < 32; i++) client(() -> fetch(url));
    }

    static class Orders extends HttpServlet {
        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response)
                throws IOException {
            request.getSession().setAttribute("customer", request.getParameter("customer"));
            response.setContentType("text/html");
            for (int i = 0; i < 200; i++) response.getWriter().println("<li>Order " + i + "</li>");
            request.getSession().invalidate();
        }
    }

    static Object fetch(URL url) throws IOException {
        HttpURLConnection connection = (HttpURLConnection) url.openConnection();
        connection.setRequestProperty("Accept-Encoding", "gzip");
        try (InputStream body = connection.getInputStream()) {
            for (byte[] block = new byte[1024]; body.read(block) > 0; ) {}
        }
        return null;
    }

    static void zooKeeper() throws Exception {
        System.setProperty("zookeeper.forceSync", "no");
        File data = new File("/data");
        ServerCnxnFactory.createFactory(new InetSocketAddress(HOST, 2181), 100)
                .startup(new ZooKeeperServer(data, data, 2000));
        for (int i = 0; i < 32; i++) {
            ZooKeeper session = new ZooKeeper(HOST + ":2181", 40000, event -> {});
            String path = session.create(
                    "/node" + i, null, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
            client(() -> {
                session.getData(path, true, null);
                return session.setData(path, new byte[1024], -1);
            });
        }
    }

    /** Repeats a request for as long as the JVM lives. */
    static void client(Callable<Object> request) {
        new Thread(() -> {
            while (true) {
                try {
                    Thread.sleep(warm.getCount() > 0 ? 10 : 200);
                    request.call();
                    warm.countDown();
                } catch (Exception | OutOfMemoryError expectedOnceTheHeapIsFull) {
                    continue;
                }
            }
        }).start();
    }
}
