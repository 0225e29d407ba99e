package dev.sparkwarden.guard;

import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GarbageCollectorMXBean;
import com.sun.management.GcInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** Follows the heap from collection to collection. */
final class Heap {
    private final Runtime runtime = Runtime.getRuntime();
    private final List<GarbageCollectorMXBean> collectors = new ArrayList<>();
    private final List<String> pools = new ArrayList<>();
    /** The number of the last collection that each collector has told us of. */
    private final Map<GarbageCollectorMXBean, Long> recorded = new HashMap<>();
    private long max = runtime.maxMemory();
    private long mostAfterCollection;
    private long mostEver;

    Heap() {
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.HEAP) {
                pools.add(pool.getName());
            }
        }
        try {
            collectors.addAll(ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class));
            // Runtime's figure leaves out a survivor space, so it is less than -Xmx.
            max = Long.parseLong(ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).getVMOption("MaxHeapSize").getValue());
        } catch (NoClassDefFoundError | RuntimeException unsupported) {
            // This JVM lacks the module jdk.management, or is not HotSpot.
        }
        for (GarbageCollectorMXBean collector : collectors) {
            ((NotificationEmitter) collector).addNotificationListener((notification, unused) -> record(collector,
                    GarbageCollectionNotificationInfo.from((CompositeData) notification.getUserData()).getGcInfo()), null, null);
            record(collector, collector.getLastGcInfo());
        }
    }

    long max() {
        return max;
    }

    /** Returns the most heap in use after a collection. A JVM that exits before its first one gives all that it used. */
    synchronized long peak(boolean exiting) throws InterruptedException {
        if (!exiting) {
            return mostAfterCollection;
        }
        // The collections that found the heap full come just before the exit, and their notifications may be on the way.
        for (int tries = 0; tries < 20 && !caughtUp(); tries++) {
            wait(10);
        }
        return mostAfterCollection > 0 ? mostAfterCollection : touched();
    }

    /** Returns how much of the heap is surely in the container's memory. The rest may only be reserved. */
    synchronized long touched() {
        mostEver = Math.max(mostEver, runtime.totalMemory() - runtime.freeMemory());
        // A sample that waited out a pause comes before its notification, and finds the heap just emptied.
        for (GarbageCollectorMXBean collector : collectors) {
            GcInfo last = isBehind(collector) ? collector.getLastGcInfo() : null;
            if (last != null) {
                mostEver = Math.max(mostEver, used(last.getMemoryUsageBeforeGc()));
            }
        }
        return Math.min(mostEver, runtime.totalMemory());
    }

    private boolean caughtUp() {
        for (GarbageCollectorMXBean collector : collectors) {
            if (isBehind(collector)) {
                return false;
            }
        }
        return true;
    }

    private boolean isBehind(GarbageCollectorMXBean collector) {
        return collector.getCollectionCount() > recorded.getOrDefault(collector, 0L);
    }

    private synchronized void record(GarbageCollectorMXBean collector, GcInfo collection) {
        if (collection != null) {
            recorded.merge(collector, collection.getId(), Math::max);
            mostEver = Math.max(mostEver, used(collection.getMemoryUsageBeforeGc()));
            mostAfterCollection = Math.max(mostAfterCollection, used(collection.getMemoryUsageAfterGc()));
        }
    }

    private long used(Map<String, MemoryUsage> byPool) {
        long sum = 0;
        for (String pool : pools) {
            sum += byPool.containsKey(pool) ? byPool.get(pool).getUsed() : 0;
        }
        return sum;
    }
}
