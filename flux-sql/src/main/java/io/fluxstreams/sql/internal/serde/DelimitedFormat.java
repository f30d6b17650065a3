package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.format.Format;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/** DELIMITED: one line of CSV in UTF-8, in which an empty field is null. */
final class DelimitedFormat implements Format {
    private static final String DELIMITER = "DELIMITER";

    @Override
    public String name() {
        return "DELIMITED";
    }

    @Override
    public Set<String> options() {
        return Set.of(DELIMITER);
    }

    @Override
    public Serde<Row> serde(FormatSpec spec) {
        char delimiter = delimiter(spec.options().getOrDefault(DELIMITER, ","));
        for (Field column : spec.columns().fields()) {
            if (column.type().kind().isNested()) {
                throw new IllegalArgumentException(
                        "The format DELIMITED cannot hold the column " + column + ". Use the format JSON.");
            }
        }
        if (Boolean.TRUE.equals(spec.wrapSingleValue())) {
            throw new IllegalArgumentException("The format DELIMITED cannot wrap a value. Remove WRAP_SINGLE_VALUE.");
        }
        if (spec.isKey() && spec.columns().size() == 0) {
            return NoneFormat.NOTHING;
        }
        Lines lines = new Lines(spec, delimiter);
        return Serdes.serdeFrom(
                (topic, row) -> row == null ? null : lines.write(row),
                (topic, bytes) -> bytes == null ? null : lines.read(bytes));
    }

    private static char delimiter(String option) {
        if (option.equalsIgnoreCase("TAB") || option.equalsIgnoreCase("SPACE")) {
            return option.equalsIgnoreCase("TAB") ? '\t' : ' ';
        }
        if (option.length() != 1 || option.isBlank() || option.equals("\"")) {
            throw new IllegalArgumentException(
                    "A delimiter is 'TAB', 'SPACE' or one character that is not blank or a double quote, not "
                            + Casts.quote(option) + ".");
        }
        return option.charAt(0);
    }

    private static final class Lines {
        private static final char BYTE_ORDER_MARK = 0xFEFF;
        private static final char REPLACEMENT = 0xFFFD;

        private final StructType columns;
        private final boolean key;
        private final boolean[] wanted;
        private final char delimiter;
        private final CSVFormat csv;

        Lines(FormatSpec spec, char delimiter) {
            this.columns = spec.columns();
            this.key = spec.isKey();
            this.delimiter = delimiter;
            this.csv = CSVFormat.DEFAULT.builder().setDelimiter(delimiter).get();
            this.wanted = new boolean[columns.size()];
            for (int i = 0; i < wanted.length; i++) {
                wanted[i] = spec.isWanted(i);
            }
        }

        Row read(byte[] bytes) {
            List<String> fields = split(decode(bytes));
            if (fields.size() != columns.size()) {
                throw new SerializationException("The DELIMITED record has " + fields.size() + " fields separated by '"
                        + (delimiter == '\t' ? "TAB" : delimiter) + "', but there are " + columns.size()
                        + " columns. Check the columns and " + (key ? "KEY_" : "VALUE_") + "DELIMITER.");
            }
            @Nullable Object[] values = new Object[fields.size()];
            for (int i = 0; i < values.length; i++) {
                try {
                    values[i] = !wanted[i] || fields.get(i).isEmpty()
                            ? null
                            : TextValues.parse(columns.field(i).type(), fields.get(i));
                } catch (IllegalArgumentException e) {
                    throw new SerializationException(
                            "The DELIMITED record does not fit the column " + columns.field(i) + ". " + e.getMessage(),
                            e);
                }
            }
            return Row.of(columns, values);
        }

        private static String decode(byte[] bytes) {
            String line = new String(bytes, StandardCharsets.UTF_8);
            if (line.indexOf(REPLACEMENT) >= 0 && !Arrays.equals(bytes, line.getBytes(StandardCharsets.UTF_8))) {
                throw new SerializationException(
                        "The DELIMITED record is not text in UTF-8. Check the producer's character set, and the format.");
            }
            return !line.isEmpty() && line.charAt(0) == BYTE_ORDER_MARK ? line.substring(1) : line;
        }

        /** A parser allocates its buffers anew for each line, so it is given only the lines that need one. */
        private List<String> split(String line) {
            if (line.indexOf('"') < 0 && line.indexOf('\n') < 0 && line.indexOf('\r') < 0) {
                List<String> fields = new ArrayList<>(columns.size());
                int start = 0;
                for (int end = line.indexOf(delimiter); end >= 0; end = line.indexOf(delimiter, start)) {
                    fields.add(line.substring(start, end));
                    start = end + 1;
                }
                fields.add(line.substring(start));
                return fields;
            }
            try (CSVParser parser = CSVParser.parse(line, csv)) {
                List<CSVRecord> records = parser.getRecords();
                if (records.size() > 1) {
                    throw new SerializationException("The DELIMITED record has " + records.size()
                            + " lines. Send each as a record of its own, and quote fields that contain a line break.");
                }
                return records.isEmpty() ? List.of("") : records.get(0).toList();
            } catch (IOException | UncheckedIOException e) {
                throw new SerializationException(
                        "The DELIMITED record has a quoted field that is not closed, or is not followed by '"
                                + delimiter + "'. Check the delimiter, and write a quote inside a field twice.",
                        e);
            }
        }

        byte @Nullable [] write(Row row) {
            if (key && row.size() == 1 && row.get(0) == null) {
                return null;
            }
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < row.size(); i++) {
                if (i > 0) {
                    line.append(delimiter);
                }
                Object value = row.get(i);
                if (value != null) {
                    String text = TextValues.format(columns.field(i).type(), value);
                    line.append(
                            needsQuotes(text, i == 0) || (i == 0 && text.isEmpty())
                                    ? '"' + text.replace("\"", "\"\"") + '"'
                                    : text);
                }
            }
            return line.toString().getBytes(StandardCharsets.UTF_8);
        }

        /** Quotes more than CSV needs, exactly where ksqlDB does, because a key's bytes decide its partition. */
        private boolean needsQuotes(String text, boolean first) {
            if (text.isEmpty()) {
                return false;
            }
            char start = text.charAt(0);
            return (first && !(start < 128 && Character.isLetterOrDigit(start)))
                    || start <= '#'
                    || text.charAt(text.length() - 1) <= ' '
                    || text.indexOf(delimiter) >= 0
                    || text.indexOf('"') >= 0
                    || text.indexOf('\n') >= 0
                    || text.indexOf('\r') >= 0;
        }
    }
}
