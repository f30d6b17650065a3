package io.fluxstreams.query.internal.http;

import static io.fluxstreams.query.internal.http.Problem.badRequest;
import static io.fluxstreams.query.internal.http.Problem.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.record.Receipt;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A request's path and parameters. Decoding is strict, since lenient decoding could look up the wrong key. Invalid
 * input throws a {@link Problem}.
 *
 * @param path still percent-encoded
 */
public record RequestTarget(String path, Map<String, List<String>> parameters) {
    public static final int MAX_LENGTH = 16 * 1024;
    private static final int MAX_RECEIPTS = 128;

    public static Problem tooLong() {
        return new Problem(414, "A URL may have " + MAX_LENGTH + " bytes. Name fewer keys in one request.");
    }

    public static RequestTarget parse(String target) {
        int mark = target.indexOf('?');
        Map<String, List<String>> parameters = new HashMap<>();
        for (String pair : mark < 0 ? new String[0] : target.substring(mark + 1).split("&", -1)) {
            String[] parts = pair.replace('+', ' ').split("=", 2);
            parameters
                    .computeIfAbsent(decode(parts[0]), name -> new ArrayList<>())
                    .add(parts.length == 1 ? "" : decode(parts[1]));
        }
        return new RequestTarget(mark < 0 ? target : target.substring(0, mark), parameters);
    }

    /** Decodes percent-escapes as UTF-8. Servers hand over unescaped bytes as the characters up to 0xFF. */
    public static String decode(String encoded) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(encoded.length());
        try {
            for (int i = 0; i < encoded.length(); i += encoded.charAt(i) == '%' ? 3 : 1) {
                char next = encoded.charAt(i);
                if (next > 0xFF) {
                    throw new CharacterCodingException();
                }
                bytes.write(next == '%' ? HexFormat.fromHexDigits(encoded, i + 1, i + 3) : next);
            }
            return UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(bytes.toByteArray()))
                    .toString();
        } catch (CharacterCodingException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw badRequest(quote(encoded) + " in the URL is not percent-encoded UTF-8. Write a percent sign as %25.");
        }
    }

    public RequestTarget withoutParameters() {
        return new RequestTarget(path, Map.of());
    }

    /** The parameters as one table of several sees them: {@code orders.key} replaces {@code key} for table orders. */
    public RequestTarget scopedTo(String table) {
        Map<String, List<String>> own = new HashMap<>(parameters);
        parameters.forEach((name, values) -> {
            if (name.startsWith(table + ".")) {
                own.put(name.substring(table.length() + 1), values);
            }
        });
        return new RequestTarget(path, own);
    }

    public List<String> all(String name) {
        return parameters.getOrDefault(name, List.of());
    }

    /** The one value of a parameter; null if it is absent or empty. */
    @Nullable
    public String text(String name) {
        List<String> values = all(name);
        if (values.size() > 1) {
            throw badRequest("The parameter '" + name + "' is given " + values.size() + " times. Give it once.");
        }
        return values.isEmpty() || values.get(0).isEmpty() ? null : values.get(0);
    }

    /** The receipts whose tokens are the values of a parameter. */
    public List<Receipt> receipts(String name) {
        List<String> tokens =
                all(name).stream().filter(token -> !token.isEmpty()).toList();
        if (tokens.size() > MAX_RECEIPTS) {
            throw badRequest("A request may wait for " + MAX_RECEIPTS + " receipts, and this one has " + tokens.size()
                    + ". Pass only the last of each partition.");
        }
        try {
            return tokens.stream().map(Receipt::fromToken).toList();
        } catch (IllegalArgumentException e) {
            throw badRequest("The parameter '" + name + "' is wrong. " + e.getMessage());
        }
    }

    public boolean flag(String name, boolean absent) {
        String text = text(name);
        if (text != null && !text.equals("true") && !text.equals("false")) {
            throw badRequest("The parameter '" + name + "' must be true or false, not " + quote(text) + ".");
        }
        return text == null ? absent : text.equals("true");
    }

    public int count(String name, int absent, int max) {
        String text = text(name);
        if (text == null) {
            return absent;
        }
        int count = text.matches("[0-9]{1,9}") ? Integer.parseInt(text) : 0;
        if (count < 1 || count > max) {
            throw badRequest("The parameter '" + name + "' must be from 1 to " + max + ", not " + quote(text) + ".");
        }
        return count;
    }

    @Nullable
    public Instant time(String name) {
        String text = text(name);
        if (text == null) {
            return null;
        }
        try {
            // The plus sign of an offset, unless it was escaped, has been decoded as a space.
            return text.matches("-?[0-9]+")
                    ? Instant.ofEpochMilli(Long.parseLong(text))
                    : OffsetDateTime.parse(text.replace(' ', '+')).toInstant();
        } catch (NumberFormatException | DateTimeParseException e) {
            throw badRequest("The parameter '" + name + "' must be epoch milliseconds or an ISO-8601 time with an"
                    + " offset, such as 2030-01-31T12:00:00Z, not " + quote(text) + ".");
        }
    }
}
