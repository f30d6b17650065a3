package io.fluxstreams.parity;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.LongFunction;

/** Seeded random input. Keys are "a", "b" and so on; values are the record's number unless chosen otherwise. */
public final class Inputs implements LongFunction<List<Input>> {
    private final List<String> topics;
    private int count = 150;
    private int keys = 4;
    private double nullKeys = 0.05;
    private double nullValues = 0.15;
    private int step = 5;
    private int disorder = 20;
    private BiFunction<Random, Input, String> values = (random, input) -> input.value();

    private Inputs(List<String> topics) {
        this.topics = topics;
    }

    /** Records spread over these topics. */
    public static Inputs on(String... topics) {
        return new Inputs(List.of(topics));
    }

    public Inputs count(int records) {
        count = records;
        return this;
    }

    /** The number of distinct keys, at most 26. */
    public Inputs keys(int distinct) {
        keys = distinct;
        return this;
    }

    public Inputs nullKeys(double share) {
        nullKeys = share;
        return this;
    }

    public Inputs nullValues(double share) {
        nullValues = share;
        return this;
    }

    /** The most that time advances from one record to the next. */
    public Inputs step(int millis) {
        step = millis;
        return this;
    }

    /** The most that a record is behind its time; a third of them are behind. */
    public Inputs disorder(int millis) {
        disorder = millis;
        return this;
    }

    /** Replaces the values that are not null. The function is given the record with its number as the value. */
    public Inputs values(BiFunction<Random, Input, String> function) {
        values = function;
        return this;
    }

    @Override
    public List<Input> apply(long seed) {
        Random random = new Random(seed);
        List<Input> inputs = new ArrayList<>();
        long time = 0;
        for (int i = 0; i < count; i++) {
            time += random.nextInt(step + 1);
            String topic = topics.get(random.nextInt(topics.size()));
            String key = random.nextDouble() < nullKeys ? null : String.valueOf((char) ('a' + random.nextInt(keys)));
            long timestamp = random.nextInt(3) == 0 ? Math.max(0, time - random.nextInt(disorder + 1)) : time;
            String value = random.nextDouble() < nullValues
                    ? null
                    : values.apply(random, new Input(topic, key, String.valueOf(i), timestamp));
            inputs.add(new Input(topic, key, value, timestamp));
        }
        return inputs;
    }
}
