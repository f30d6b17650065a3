package io.fluxstreams.query.internal.table;

import static io.fluxstreams.query.internal.http.Problem.badRequest;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.query.internal.http.Problem;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.zip.CRC32C;

/**
 * Where the next page of a scan begins. It only narrows a scan, so a forged one shows nothing that is not allowed anyway.
 *
 * <p>A cursor is unpadded URL-safe Base64 of, big-endian: the mark {@code FXC}, version 1 (int8), the CRC-32C of the
 * table's name followed by the key (int32), and the key in the store of the last row that was shown.
 */
public final class PageCursor {
    private static final int MAGIC = 0x465843;
    private static final int VERSION = 1;
    private static final int HEADER_BYTES = 8;

    private PageCursor() {}

    public static String encode(String table, byte[] rowKey) {
        ByteBuffer out = ByteBuffer.allocate(HEADER_BYTES + rowKey.length)
                .putInt(MAGIC << 8 | VERSION)
                .putInt(checksum(table, rowKey))
                .put(rowKey);
        return Base64.getUrlEncoder().withoutPadding().encodeToString(out.array());
    }

    public static byte[] decode(String table, String cursor) {
        byte[] bytes;
        try {
            bytes = Base64.getUrlDecoder().decode(cursor);
        } catch (IllegalArgumentException e) {
            throw invalidCursor(table);
        }
        int header = bytes.length < HEADER_BYTES ? 0 : ByteBuffer.wrap(bytes).getInt();
        if (header >>> 8 == MAGIC && (header & 0xFF) > VERSION) {
            throw badRequest("The cursor is in format " + (header & 0xFF) + ", but this release reads format " + VERSION
                    + ". Start the scan again without it.");
        } else if (header != (MAGIC << 8 | VERSION)) {
            throw invalidCursor(table);
        }
        byte[] rowKey = Arrays.copyOfRange(bytes, HEADER_BYTES, bytes.length);
        if (ByteBuffer.wrap(bytes).getInt(Integer.BYTES) != checksum(table, rowKey)) {
            throw invalidCursor(table);
        }
        return rowKey;
    }

    private static int checksum(String table, byte[] rowKey) {
        CRC32C sum = new CRC32C();
        sum.update(table.getBytes(UTF_8));
        sum.update(rowKey);
        return (int) sum.getValue();
    }

    private static Problem invalidCursor(String table) {
        return badRequest("The cursor is not one of table '" + table + "'. Pass the 'next' of the previous page as it"
                + " is, or start the scan again without it.");
    }
}
