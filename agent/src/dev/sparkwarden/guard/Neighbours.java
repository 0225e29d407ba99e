package dev.sparkwarden.guard;

import java.io.File;
import java.io.IOException;
import java.net.ServerSocket;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds what else in this JVM or pod has a better claim to the port or to exporting JMX. */
final class Neighbours {
    private static final Pattern JAVA_AGENT = Pattern.compile("-javaagent:([^=]+).*", Pattern.DOTALL);
    /** Options that open a port while the JVM starts, and end it if they cannot. */
    private static final Pattern LISTENER =
            Pattern.compile("(-javaagent:|-agentlib:|-agentpath:|-Xrun|-Dcom\\.sun\\.management\\.)[^=]*");

    private Neighbours() {}

    /** Reads the JVM's options, because an agent that comes after ours has bound nothing yet. */
    static void check(List<String> options, int port) throws StandDown {
        Pattern portNumber = Pattern.compile("[=:]" + port + "(?![\\w.])");
        for (String option : options) {
            String premainClass = premainClassOf(option);
            if (premainClass.contains("io.prometheus.jmx.")) {
                throw new StandDown("the JVM has its own: " + option.split("=")[0]);
            }
            Matcher listener = LISTENER.matcher(option);
            if (!premainClass.equals(Guard.class.getName()) && listener.lookingAt() && portNumber.matcher(option).find()) {
                // The option's value stays out of the log: agents take credentials there.
                throw new StandDown("port " + port + " is claimed by " + listener.group());
            }
        }
        try {
            new ServerSocket(port).close();
        } catch (IOException taken) {
            throw new StandDown("cannot listen on port " + port, taken);
        }
    }

    private static String premainClassOf(String option) {
        Matcher agent = JAVA_AGENT.matcher(option);
        try {
            return agent.matches() ? Agent.premainClass(new File(agent.group(1))) : "";
        } catch (IOException unreadable) {
            return ""; // The JVM reports a broken agent of the user's by itself.
        }
    }
}
