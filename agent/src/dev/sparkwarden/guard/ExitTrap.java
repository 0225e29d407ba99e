package dev.sparkwarden.guard;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * Turns the agent's calls of System.exit into an exception. Checks made beforehand cannot foresee every failure: a
 * missing key store, a port taken a moment later. A SecurityManager would do, but Java 24 has none.
 */
public final class ExitTrap {
    // The constant pool's layout is in section 4.4 of the JVM specification.
    private static final int COUNT_OFFSET = 8;
    private static final byte UTF8 = 1;
    private static final byte LONG = 5;
    private static final byte DOUBLE = 6;
    private static final byte CLASS = 7;
    private static final byte METHOD = 10;
    /** The bytes after each tag; a UTF8 entry's text comes on top. */
    private static final int[] SIZE_BY_TAG = {0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

    private final ByteBuffer file;
    /** Where each constant's tag is, by index. */
    private final int[] offsets;
    private final int poolEnd;

    private ExitTrap(byte[] classFile) {
        file = ByteBuffer.wrap(classFile);
        offsets = new int[file.getChar(COUNT_OFFSET)];
        int offset = COUNT_OFFSET + 2;
        for (int index = 1; index < offsets.length; index++) {
            offsets[index] = offset;
            byte tag = file.get(offset);
            offset += 1 + SIZE_BY_TAG[tag] + (tag == UTF8 ? file.getChar(offset + 1) : 0);
            if (tag == LONG || tag == DOUBLE) {
                index++; // These take two slots.
            }
        }
        poolEnd = offset;
    }

    /** Runs in place of System.exit. */
    public static void exit(int status) {
        throw new IllegalStateException("the agent tried to end the JVM with status " + status + "; its message is above");
    }

    /** Returns a class file that calls our exit, or the same array if the class never calls System.exit. */
    static byte[] insertInto(byte[] classFile) {
        ExitTrap pool = new ExitTrap(classFile);
        for (int offset : pool.offsets) {
            if (offset > 0 && pool.isSystemExit(offset)) {
                return pool.redirect(offset);
            }
        }
        return classFile;
    }

    private boolean isSystemExit(int offset) {
        return file.get(offset) == METHOD && nameAt(offset + 1).equals("java/lang/System") && nameAt(offset + 3).equals("exit");
    }

    /** Follows a reference to a class, or to a name and type. Both start with the index of their name. */
    private String nameAt(int reference) {
        int text = offsets[file.getChar(offsets[file.getChar(reference)] + 1)];
        return new String(file.array(), text + 3, file.getChar(text + 1), StandardCharsets.UTF_8);
    }

    /** Appends this class to the pool and makes it the method's owner. No index or instruction moves. */
    private byte[] redirect(int method) {
        byte[] name = ExitTrap.class.getName().replace('.', '/').getBytes(StandardCharsets.UTF_8);
        int nameIndex = offsets.length;
        return ByteBuffer.allocate(file.capacity() + name.length + 6)
                .put(file.array(), 0, poolEnd)
                .put(UTF8).putChar((char) name.length).put(name)
                .put(CLASS).putChar((char) nameIndex)
                .put(file.array(), poolEnd, file.capacity() - poolEnd)
                .putChar(COUNT_OFFSET, (char) (nameIndex + 2))
                .putChar(method + 1, (char) (nameIndex + 1))
                .array();
    }
}
