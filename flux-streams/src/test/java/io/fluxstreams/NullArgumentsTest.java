package io.fluxstreams;

import static io.fluxstreams.DriverFixture.STRINGS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.join.Grace;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.processor.Timeline;
import io.fluxstreams.processor.Timers;
import io.fluxstreams.record.OffsetReset;
import io.fluxstreams.record.Topic;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.window.Windows;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.time.Period;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.kafka.common.serialization.Serde;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.util.retry.Retry;

/**
 * A null function would fail only when a record came, and a policy that skips would then drop every record. A null name
 * would become part of a topic's.
 */
class NullArgumentsTest {
    private static final Duration HOUR = Duration.ofHours(1);

    @ParameterizedTest
    @ValueSource(
            classes = {
                KStream.class,
                KTable.class,
                Branches.class,
                GroupedStream.class,
                GroupedTable.class,
                CogroupedStream.class,
                WindowedStream.class,
                WindowedCogroupedStream.class,
                WindowedTable.class,
                Aggregations.class,
                Aggregation.class,
                Topology.Builder.class,
                Wiring.class,
                Topic.class,
                Store.class,
                Timers.class,
                Timeline.class,
                AsyncOptions.class,
                Windows.class,
                JoinWindow.class,
                Grace.class
            })
    void aNullArgumentIsRefusedAtTheCall(Class<?> type) throws ReflectiveOperationException {
        List<String> accepted = new ArrayList<>();
        int tried = 0;
        for (Method method : type.getDeclaredMethods()) {
            Class<?>[] parameters = method.getParameterTypes();
            for (int i = 0; i < parameters.length; i++) {
                if (Modifier.isPublic(method.getModifiers())
                        && !parameters[i].isPrimitive()
                        && parameters[i] != Object.class) {
                    call(method, -1);
                    int missing = i;
                    Throwable failure = catchThrowable(() -> call(method, missing));
                    if (failure == null || !(failure.getCause() instanceof NullPointerException)) {
                        accepted.add(method.getName() + ": " + method.getParameters()[i].getName());
                    }
                    tried++;
                }
            }
        }
        assertThat(tried).isPositive();
        assertThat(accepted).isEmpty();
    }

    private static void call(Method method, int missing) throws ReflectiveOperationException {
        List<Object> samples = samples();
        Object[] arguments = Arrays.stream(method.getParameterTypes())
                .map(type -> sample(type, samples))
                .toArray();
        if (missing >= 0) {
            arguments[missing] = null;
        }
        method.invoke(
                Modifier.isStatic(method.getModifiers()) ? null : sample(method.getDeclaringClass(), samples),
                arguments);
    }

    private static Object sample(Class<?> type, List<Object> samples) {
        if (type == List.class) {
            return List.of("parent");
        }
        if (type == Collection.class) {
            return List.of(topic("one"));
        }
        if (type.isInterface() && type != Serde.class) {
            return Proxy.newProxyInstance(
                    NullArgumentsTest.class.getClassLoader(),
                    new Class<?>[] {type},
                    (proxy, method, arguments) -> method.getReturnType() == type ? proxy : null);
        }
        return type == int.class
                ? 1
                : samples.stream().filter(type::isInstance).findFirst().orElseThrow();
    }

    private static List<Object> samples() {
        Topology.Builder builder = Topology.builder();
        KStream<String, String> stream = builder.stream(topic("stream"));
        KTable<String, String> table = builder.table("table", topic("table"));
        Windows windows = Windows.tumbling(HOUR);
        CogroupedStream<String, Long, Long> cogrouped = stream.groupByKey().cogroup(Aggregations.counting());
        Aggregation<String, Long, Long> counting = Aggregations.counting();
        return List.of(
                stream,
                table,
                ErrorPolicy.skip(),
                builder.globalTable("global", topic("global")),
                stream.branch(),
                stream.groupByKey(),
                table.groupBy((key, value) -> value, STRINGS),
                cogrouped,
                cogrouped.windowedBy(windows),
                stream.groupByKey().windowedBy(windows),
                stream.groupByKey().windowedBy(windows).count("windowed"),
                counting,
                builder,
                builder.wiring().source("parent", topic("parent")),
                topic("other"),
                Pattern.compile("t.*"),
                OffsetReset.LATEST,
                Store.of("store", STRINGS, STRINGS),
                Retry.max(1),
                windows,
                "name",
                STRINGS,
                HOUR,
                Instant.EPOCH,
                SortOrder.strings(),
                JoinOn.of((key, value) -> "x", (key, value) -> "x", STRINGS),
                Period.ofDays(1),
                ZoneId.of("UTC"),
                TimeDomain.STREAM_TIME,
                AsyncOptions.defaults(),
                Grace.of("grace", HOUR),
                JoinWindow.of(HOUR),
                new Store<?, ?>[0]);
    }

    private static Topic<String, String> topic(String name) {
        return Topic.of(name, STRINGS, STRINGS);
    }
}
