package io.fluxstreams.internal.config.catalog;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;

/** Reads a {@code .properties} file as editors save it: UTF-8, UTF-16 or ISO 8859-1, with any line ends. */
public final class PropertiesFile {
    private static final int MAX_BYTES = 4 << 20;

    private PropertiesFile() {}

    public static Map<String, Object> read(Path file) {
        Properties properties = new Properties();
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw unreadable(file, "it is larger than 4 MiB. Check that it is the right file");
            }
            String text = decode(bytes);
            if (text.indexOf('\0') >= 0) {
                throw unreadable(file, "it is not text. Save it as UTF-8");
            }
            // Trimming also repairs a line continuation that has a space after its backslash.
            properties.load(new StringReader(text.lines().map(SettingText::trim).collect(Collectors.joining("\n"))));
        } catch (NoSuchFileException e) {
            throw unreadable(file, "there is no such file. Check the path");
        } catch (CharacterCodingException e) {
            throw unreadable(file, "it is not valid UTF-16. Save it as UTF-8");
        } catch (IOException e) {
            throw unreadable(file, e + ". Check the path and its permissions");
        } catch (IllegalArgumentException e) {
            throw unreadable(file, "a backslash and a u are not followed by four hex digits. Write paths with /");
        }
        return toMap(properties);
    }

    /** Every entry, inherited ones and those whose values are not text included. */
    public static Map<String, Object> toMap(Properties properties) {
        Map<String, Object> map = new HashMap<>();
        properties.stringPropertyNames().forEach(name -> map.put(name, properties.getProperty(name)));
        properties.forEach((name, value) -> map.put(name.toString(), value));
        return map;
    }

    private static String decode(byte[] bytes) throws CharacterCodingException {
        int start = bytes.length < 2 ? -1 : ByteBuffer.wrap(bytes).getChar();
        if (start == 0xFEFF || (start > 0 && bytes[0] == 0)) {
            return decode(bytes, UTF_16BE);
        }
        if (start == 0xFFFE || (start > 0 && bytes[1] == 0)) {
            return decode(bytes, UTF_16LE);
        }
        try {
            return decode(bytes, UTF_8);
        } catch (CharacterCodingException e) {
            return new String(bytes, ISO_8859_1);
        }
    }

    private static String decode(byte[] bytes, Charset charset) throws CharacterCodingException {
        return charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    }

    private static FluxStreamsException unreadable(Path file, String why) {
        return new FluxStreamsException("The settings file " + file + " cannot be read: " + why + ".");
    }
}
