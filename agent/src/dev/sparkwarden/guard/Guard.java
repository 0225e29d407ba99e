package dev.sparkwarden.guard;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Starts the Prometheus JMX agent only where it can do no harm. On its own, that agent ends the JVM on any error.
 *
 * <p>Usage: {@code -javaagent:guard.jar=PORT[:AGENT_JAR]}, with the rules and the default agent beside guard.jar.
 */
public final class Guard {
    private static final Pattern ARGUMENT = Pattern.compile("(\\d{1,5})(?::(.+))?");
    private static final long START_SECONDS = Long.getLong("sparkwarden.agent.startSeconds", 20);
    private static final AtomicBoolean STARTED = new AtomicBoolean();

    private Guard() {}

    public static void premain(String argument, Instrumentation instrumentation) throws InterruptedException {
        if (STARTED.getAndSet(true)) {
            return;
        }
        // Threads inherit the daemon flag, so the agent's server cannot keep a finished JVM alive either.
        Thread starter = new Thread(() -> startOrExplain(argument, instrumentation), "sparkwarden-guard");
        starter.setDaemon(true);
        starter.start();
        TimeUnit.SECONDS.timedJoin(starter, START_SECONDS);
        if (starter.isAlive()) {
            log("the JMX agent is not up after " + START_SECONDS + " s; Spark starts without waiting for it");
        }
    }

    private static void startOrExplain(String argument, Instrumentation instrumentation) {
        try {
            start(argument, instrumentation);
        } catch (StandDown reason) {
            log("JMX agent not started: " + reason.getMessage());
        } catch (Throwable unforeseen) {
            log("JMX agent not started: " + unforeseen);
        }
    }

    private static void start(String argument, Instrumentation instrumentation) throws Exception {
        Matcher parts = ARGUMENT.matcher(String.valueOf(argument));
        if (!parts.matches()) {
            throw new StandDown("the argument must be PORT or PORT:JAR, not " + argument);
        }
        int port = Integer.parseInt(parts.group(1));
        File self = new File(Guard.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        Neighbours.check(ManagementFactory.getRuntimeMXBean().getInputArguments(), port);

        File jar = new File(self.getParentFile(), "jmx_prometheus_javaagent.jar");
        String remark = "";
        if (parts.group(2) != null) {
            File chosen = new File(parts.group(2));
            if (chosen.isFile()) {
                jar = chosen;
            } else {
                remark = ", with the bundled agent because the image has no " + chosen;
            }
        }
        new Agent(jar).start(port, new File(self.getParentFile(), "rules.yaml"), instrumentation);
        log("JMX agent started on port " + port + remark);
    }

    private static void log(String message) {
        System.err.println("sparkwarden: " + message.replaceAll("[\\s\\p{Cntrl}]+", " ").trim());
    }
}
