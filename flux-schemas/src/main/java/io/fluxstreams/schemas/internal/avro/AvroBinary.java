package io.fluxstreams.schemas.internal.avro;

import io.fluxstreams.schemas.internal.serde.Varints;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.stream.Stream;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificDatumWriter;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/** Avro's binary encoding. */
final class AvroBinary {
    /** Gives logical types as what they are made of. Avro's fast reader would load classes that a schema names. */
    static final GenericData RAW = new GenericData().setFastReaderEnabled(false);

    /** Gives logical types as Java's own, and takes either. */
    static final GenericData CONVERTING = converting();

    private static final int MAX_DEPTH = 200;

    /** How many more items than bytes a body may have. Nulls and empty records take no room. */
    private static final int MAX_EMPTY_ITEMS = 100_000;

    private final ByteBuffer in;
    private long itemsLeft;

    private AvroBinary(ByteBuffer in) {
        this.in = in;
        this.itemsLeft = (long) in.limit() + MAX_EMPTY_ITEMS;
    }

    static byte[] encode(Schema schema, @Nullable Object value) {
        DatumWriter<@Nullable Object> writer = value instanceof SpecificRecordBase generated
                ? new SpecificDatumWriter<>(schema, generated.getSpecificData())
                : new GenericDatumWriter<>(schema, CONVERTING);
        ByteArrayOutputStream out = new ByteArrayOutputStream(128);
        try {
            writer.write(
                    value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value,
                    EncoderFactory.get().directBinaryEncoder(out, null));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return out.toByteArray();
    }

    static DatumReader<Object> reader(Schema writer, Schema reader, GenericData model) {
        return model instanceof SpecificData generated
                ? new SpecificDatumReader<>(writer, reader, generated)
                : new GenericDatumReader<>(writer, reader, model);
    }

    static @Nullable Object decode(DatumReader<Object> reader, ByteBuffer body) {
        try {
            return reader.read(
                    null,
                    DecoderFactory.get()
                            .binaryDecoder(body.array(), body.arrayOffset() + body.position(), body.remaining(), null));
        } catch (IOException e) {
            throw new IllegalArgumentException("it ends too early", e);
        }
    }

    /**
     * Checks a body from a topic before Avro reads it. Avro allocates what a length or a count asks for, so a few wrong
     * bytes could exhaust the heap or the stack, and stop the application whatever its error policy.
     */
    static void check(Schema schema, ByteBuffer body) {
        AvroBinary walk = new AvroBinary(body.duplicate());
        walk.skip(schema, 0);
        if (walk.in.hasRemaining()) {
            throw new IllegalArgumentException(walk.in.remaining() + " bytes are left over");
        }
    }

    private void skip(Schema schema, int depth) {
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("it is nested more than " + MAX_DEPTH + " deep");
        }
        switch (schema.getType()) {
            case NULL -> {}
            case BOOLEAN -> advance(1);
            case INT, LONG, ENUM -> Varints.read(in);
            case FLOAT -> advance(Float.BYTES);
            case DOUBLE -> advance(Double.BYTES);
            case FIXED -> advance(schema.getFixedSize());
            case STRING, BYTES -> advance(Varints.read(in));
            case RECORD -> {
                for (Schema.Field field : schema.getFields()) {
                    skip(field.schema(), depth + 1);
                }
            }
            case UNION -> {
                int branch = Math.toIntExact(Varints.read(in));
                if (branch < 0 || branch >= schema.getTypes().size()) {
                    throw new IllegalArgumentException("a union has no branch " + branch);
                }
                skip(schema.getTypes().get(branch), depth);
            }
            case ARRAY, MAP -> skipBlocks(schema, depth + 1);
        }
    }

    private void skipBlocks(Schema schema, int depth) {
        boolean map = schema.getType() == Schema.Type.MAP;
        for (long count = Varints.read(in); count != 0; count = Varints.read(in)) {
            if (count < 0) {
                // The block's size in bytes follows.
                Varints.read(in);
                count = -count;
            }
            if (count < 0 || count > itemsLeft) {
                throw new BufferUnderflowException();
            }
            itemsLeft -= count;
            for (long i = 0; i < count; i++) {
                if (map) {
                    advance(Varints.read(in));
                }
                skip(map ? schema.getValueType() : schema.getElementType(), depth);
            }
        }
    }

    private void advance(long bytes) {
        if (bytes < 0 || bytes > in.remaining()) {
            throw new BufferUnderflowException();
        }
        in.position(in.position() + (int) bytes);
    }

    private static GenericData converting() {
        GenericData data = new GenericData().setFastReaderEnabled(false);
        Stream.of(
                        new Conversions.DecimalConversion(),
                        new Conversions.UUIDConversion(),
                        new TimeConversions.DateConversion(),
                        new TimeConversions.TimeMillisConversion(),
                        new TimeConversions.TimeMicrosConversion(),
                        new TimeConversions.TimestampMillisConversion(),
                        new TimeConversions.TimestampMicrosConversion(),
                        new TimeConversions.TimestampNanosConversion(),
                        new TimeConversions.LocalTimestampMillisConversion(),
                        new TimeConversions.LocalTimestampMicrosConversion(),
                        new TimeConversions.LocalTimestampNanosConversion())
                .forEach(data::addLogicalTypeConversion);
        return data;
    }
}
