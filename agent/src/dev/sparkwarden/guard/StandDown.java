package dev.sparkwarden.guard;

/** Says why the JVM runs without our agent. */
final class StandDown extends Exception {
    private static final long serialVersionUID = 1;

    StandDown(String reason) {
        super(reason);
    }

    StandDown(String reason, Throwable failure) {
        super(reason + ": " + rootCause(failure));
    }

    private static Throwable rootCause(Throwable failure) {
        return failure.getCause() == null ? failure : rootCause(failure.getCause());
    }
}
