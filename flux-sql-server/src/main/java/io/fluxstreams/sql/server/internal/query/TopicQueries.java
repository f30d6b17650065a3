package io.fluxstreams.sql.server.internal.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.UnavailableException;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.TimestampExtractor;
import io.fluxstreams.record.Topic;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.ServerCommand;
import io.fluxstreams.sql.internal.topology.RecordQuery;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.ServerLimit;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.kafka.RawRecord;
import io.fluxstreams.sql.server.internal.kafka.TopicReader;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Windowed;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;

/** Queries that read one topic and keep no state. Each has a consumer and a thread, and reads as fast as its client. */
final class TopicQueries {
    private static final StructType PRINTED = StructType.of(
            new Field("ROWTIME", SqlType.TIMESTAMP),
            new Field("PARTITION", SqlType.INTEGER),
            new Field("OFFSET", SqlType.BIGINT),
            new Field("KEY", SqlType.STRING),
            new Field("VALUE", SqlType.STRING));

    final Quota quota;

    private final Brokers brokers;
    private final MeterRegistry meters;

    TopicQueries(ServerConfig config, Brokers brokers, MeterRegistry meters) {
        this.brokers = brokers;
        this.meters = meters;
        this.quota = new Quota(config, ServerLimit.TOPIC_READERS, "queries that read a topic");
    }

    Flux<QueryEvent> select(RecordQuery query, Codecs codecs, TopicReader.Range range, boolean failsOnBadRecord) {
        Topic<Object, Row> topic = query.topic(codecs);
        AtomicLong skipped = new AtomicLong();
        return read(topic.name(), range, raw -> {
            StreamRecord<Object, Row> record;
            try {
                record = decode(topic, raw);
            } catch (UnavailableException e) {
                throw e;
            } catch (RuntimeException e) {
                String what = "The record at offset " + raw.offset() + " of " + raw.topic() + "-" + raw.partition()
                        + " cannot be read: " + e.getMessage();
                if (failsOnBadRecord) {
                    throw new Refusal(Refusal.FAILED, what, e);
                }
                meters.counter("flux.sql.records.skipped", "topic", raw.topic()).increment();
                if (Long.bitCount(skipped.incrementAndGet()) == 1) {
                    ServerConfig.LOG.warn(
                            "A query has skipped {} records. {}", skipped, what.replaceAll("\\p{Cc}", " "));
                }
                return Stream.empty();
            }
            return query.rows(record);
        });
    }

    /** A topic that a stream or a table has is decoded in that one's formats. */
    QueryAnswer print(ServerCommand.Print print, Session session, boolean fromStart) {
        if (ServerConfig.isReserved(print.topic())) {
            throw new Refusal(Refusal.FORBIDDEN, "That topic belongs to a SQL server or to Kafka, and is not printed.");
        }
        String upper = print.topic().toUpperCase(Locale.ROOT);
        Set<String> found = brokers.describe(List.of(print.topic(), upper)).keySet();
        String name = found.contains(upper) && !found.contains(print.topic()) ? upper : print.topic();
        Topic<Object, Row> known = session.catalog().sources().values().stream()
                .filter(source -> name.equals(source.topic()))
                .map(source -> session.codecs().topic(source))
                .findFirst()
                .orElse(null);
        AtomicLong seen = new AtomicLong();
        Flux<QueryEvent> rows = read(
                name,
                fromStart || print.fromBeginning() ? TopicReader.Range.ALL : TopicReader.Range.FUTURE,
                raw -> seen.getAndIncrement() % print.interval() != 0
                        ? Stream.empty()
                        : Stream.of(Row.of(
                                PRINTED,
                                Instant.ofEpochMilli(raw.timestamp()),
                                raw.partition(),
                                raw.offset(),
                                shown(raw, raw.key(), known == null ? null : known.keySerde()),
                                shown(raw, raw.value(), known == null ? null : known.valueSerde()))));
        return QueryAnswer.of(QueryAnswer.Kind.STREAM, PRINTED, print.limit(), rows);
    }

    private Flux<QueryEvent> read(String topic, TopicReader.Range range, Function<RawRecord, Stream<Row>> rows) {
        return Flux.create(sink -> {
            quota.take();
            Thread thread = new Thread(() -> pump(topic, range, rows, sink), "flux-sql-reader");
            sink.onRequest(count -> LockSupport.unpark(thread)).onCancel(() -> LockSupport.unpark(thread));
            thread.start();
        });
    }

    private void pump(
            String topic, TopicReader.Range range, Function<RawRecord, Stream<Row>> rows, FluxSink<QueryEvent> sink) {
        try (TopicReader reader = new TopicReader(brokers, topic, range)) {
            sink.next(new QueryEvent.Started());
            while (!sink.isCancelled() && !reader.isDone()) {
                reader.requireSameTopic();
                for (RawRecord record : reader.poll()) {
                    rows.apply(record).forEach(row -> {
                        while (sink.requestedFromDownstream() == 0 && !sink.isCancelled()) {
                            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
                        }
                        if (!sink.isCancelled()) {
                            sink.next(new QueryEvent.Put(null, row));
                        }
                    });
                }
            }
            sink.complete();
        } catch (RuntimeException e) {
            if (!sink.isCancelled()) {
                sink.error(e);
            }
        } finally {
            quota.release();
        }
    }

    private static StreamRecord<Object, Row> decode(Topic<Object, Row> topic, RawRecord raw) {
        Object key = raw.key() == null
                ? null
                : topic.keySerde().deserializer().deserialize(raw.topic(), raw.headers(), raw.key());
        Row value = raw.value() == null
                ? null
                : topic.valueSerde().deserializer().deserialize(raw.topic(), raw.headers(), raw.value());
        TimestampExtractor<? super Object, ? super Row> extractor = topic.timestamps();
        long time = extractor == null ? raw.timestamp() : extractor.extract(key, value, raw.timestamp());
        if (time < 0) {
            throw new IllegalArgumentException("Its time is before 1970.");
        }
        return StreamRecord.of(key, value, time).withHeaders(raw.headers()).withOrigin(raw);
    }

    /** Text as it is, and other bytes decoded if that can be done, or else in hexadecimal. */
    private static @Nullable String shown(RawRecord raw, byte @Nullable [] bytes, @Nullable Serde<?> serde) {
        if (bytes == null) {
            return null;
        }
        String text = new String(bytes, UTF_8);
        if (text.chars().noneMatch(c -> c == 0xFFFD || (Character.isISOControl(c) && "\t\r\n".indexOf(c) < 0))) {
            return text;
        }
        String hex = "0x" + HexFormat.of().formatHex(bytes);
        try {
            Object value = serde == null ? null : serde.deserializer().deserialize(raw.topic(), raw.headers(), bytes);
            if (value instanceof Windowed<?> windowed) {
                return Casts.toText(windowed.key()) + "@" + windowed.window().start() + "/"
                        + windowed.window().end();
            }
            return value == null ? hex : Casts.toText(value instanceof Row row && row.size() == 1 ? row.get(0) : value);
        } catch (RuntimeException notOfThatFormat) {
            return hex;
        }
    }
}
