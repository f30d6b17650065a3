package io.fluxstreams.internal.config;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Comparator;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.ProducerConfig;

/** The version of kafka-clients on the class path, which a framework may have chosen. */
record ClientVersion(int major, int minor) {
    static final ClientVersion CURRENT = oldestOnClassPath();

    /** An unknown version counts as the oldest. */
    static ClientVersion parse(String text) {
        Matcher matcher = Pattern.compile("(\\d{1,3})\\.(\\d{1,3})\\..*").matcher(text);
        if (!matcher.matches()) {
            return new ClientVersion(0, 0);
        }
        // Confluent's build of Kafka 4.1 is numbered 8.1.
        int offset = text.endsWith("-ccs") || text.endsWith("-ce") ? 4 : 0;
        return new ClientVersion(Integer.parseInt(matcher.group(1)) - offset, Integer.parseInt(matcher.group(2)));
    }

    /**
     * Whether the producer can split a batch that a topic refuses as too large. Before 4.2 it split only down to
     * batch.size, and so resent the same batch for ever (KAFKA-8350).
     */
    boolean splitsBelowBatchSize() {
        return major > 4 || (major == 4 && minor >= 2);
    }

    /** Kafka's other jars have a version file of the same name, and need not be of the client's version. */
    private static ClientVersion oldestOnClassPath() {
        return ProducerConfig.class
                .getClassLoader()
                .resources("kafka/kafka-version.properties")
                .map(file -> parse(read(file)))
                .min(Comparator.comparingInt(ClientVersion::major).thenComparingInt(ClientVersion::minor))
                .orElseGet(() -> parse(""));
    }

    private static String read(URL file) {
        try (InputStream in = file.openStream()) {
            Properties properties = new Properties();
            properties.load(in);
            return properties.getProperty("version", "").strip();
        } catch (IOException e) {
            return "";
        }
    }
}
