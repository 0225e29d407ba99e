import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import javax.management.MBeanServer;
import javax.management.NotificationEmitter;
import javax.management.ObjectName;

/** Work STEP... stands in for a job. Each step is a case below. */
public final class Work {
    private static final List<Object> KEPT = new ArrayList<>();
    private static final Path MESSAGE = Paths.get(System.getProperty("sparkwarden.report"));

    public interface CounterMXBean {
        long getCount();
    }

    private static volatile long spilled;
    private static volatile byte[] garbage;

    public static void main(String[] steps) throws Exception {
        System.out.println("# main ran");
        for (String step : steps) {
            run(step.split("=")[0], step.substring(step.indexOf('=') + 1));
        }
    }

    private static void run(String step, String value) throws Exception {
        switch (step) {
            case "listen":
                KEPT.add(new ServerSocket(Integer.parseInt(value), 1, InetAddress.getLoopbackAddress()));
                break;
            case "guard":
                Probe.awaitGuard();
                break;
            case "report":
                awaitReport();
                break;
            case "hold":
                for (int block = 0; block < 16 * Integer.parseInt(value); block++) {
                    KEPT.add(new byte[64 << 10]);
                }
                System.gc();
                break;
            case "fill":
                // As in a task, what fills the heap is garbage once the error is thrown.
                for (List<byte[]> blocks = new ArrayList<>(); ; ) {
                    blocks.add(new byte[64 << 10]);
                }
            case "drop":
                Thread.sleep(500); // for the collection's notification
                KEPT.clear();
                System.gc();
                break;
            case "stall":
                stallNotifications();
                break;
            case "churn":
                for (long before = collections(); collections() == before; ) {
                    garbage = new byte[64 << 10];
                }
                break;
            case "charge":
                Files.write(Paths.get(System.getProperty("sparkwarden.report.root"), "sys/fs/cgroup/memory.stat"),
                        ("anon " + (Long.parseLong(value) << 20) + "\n").getBytes("UTF-8"));
                break;
            case "spill":
                spillAndStop(Long.parseLong(value));
                break;
            case "write":
                Files.write(MESSAGE, value.getBytes("UTF-8"));
                break;
            case "append":
                Files.write(MESSAGE, value.getBytes("UTF-8"), StandardOpenOption.APPEND);
                break;
            case "halt":
                Runtime.getRuntime().halt(0);
                break;
            default:
                throw new IllegalArgumentException(step);
        }
    }

    private static void awaitReport() throws Exception {
        String before = new String(Files.readAllBytes(MESSAGE), "UTF-8");
        while (before.equals(new String(Files.readAllBytes(MESSAGE), "UTF-8"))) {
            Thread.sleep(10);
        }
    }

    private static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
    }

    /** Holds up the one thread that tells listeners of collections, as a busy JVM does for a moment. */
    private static void stallNotifications() throws Exception {
        Semaphore stalled = new Semaphore(0);
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((NotificationEmitter) collector).addNotificationListener((notification, unused) -> {
                stalled.release();
                new Semaphore(0).acquireUninterruptibly();
            }, null, null);
        }
        System.gc();
        stalled.acquire();
    }

    /** Spills just before it removes its MBeans, as an executor may. */
    private static void spillAndStop(long bytes) throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ObjectName other = new ObjectName("metrics:name=app.1.executor.bytesRead,type=counters");
        ObjectName spill = new ObjectName("metrics:name=\"a: b.1.executor.diskBytesSpilled\",type=counters");
        server.registerMBean((CounterMXBean) () -> 0, other);
        server.registerMBean((CounterMXBean) () -> spilled, spill);
        awaitReport();
        awaitReport();
        spilled = bytes;
        server.unregisterMBean(other);
        server.unregisterMBean(spill);
    }
}
