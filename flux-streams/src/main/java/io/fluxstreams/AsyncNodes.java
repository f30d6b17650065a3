package io.fluxstreams;

import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.AsyncCalls;
import io.fluxstreams.internal.operator.AsyncCalls.WhenEmpty;
import io.fluxstreams.internal.plan.Node;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Adds the operators that make an asynchronous call for each record. */
final class AsyncNodes {
    private record Verdict<V>(boolean passes, @Nullable V value) {}

    private AsyncNodes() {}

    /** A node that forwards each record once for every value of its call. */
    static <K, V, R> Node add(
            KStream<K, V> stream,
            String kind,
            BiFunction<? super K, ? super V, ? extends Publisher<? extends R>> call,
            AsyncOptions options,
            WhenEmpty whenEmpty) {
        Objects.requireNonNull(call, "call");
        Objects.requireNonNull(options, "options");
        Serde<K> keys = stream.keySerde;
        return stream.builder
                .graph
                .add(kind, stream.node)
                .runs(context -> new AsyncCalls<K, V, R>(
                        context,
                        (key, value) -> requirePublisher(call.apply(key, value)),
                        options,
                        whenEmpty,
                        keys == null
                                ? null
                                : TopicCodec.forKeys(keys, keyTopic(stream, context.applicationId(), kind))));
    }

    static <K, V> KStream<K, V> filter(
            KStream<K, V> stream,
            BiFunction<? super K, ? super V, ? extends Mono<Boolean>> call,
            AsyncOptions options) {
        Objects.requireNonNull(call, "call");
        KStream<K, Verdict<V>> judged = stream.withNewValues(add(
                stream,
                "filterAsync",
                (key, value) -> requirePublisher(call.apply(key, value)).map(pass -> new Verdict<>(pass, value)),
                options,
                WhenEmpty.DROPPED));
        return stream.continueAt(judged.flatMapValues(
                        (key, verdict) -> verdict.passes() ? Collections.singletonList(verdict.value()) : List.<V>of())
                .node
                .standsFor(judged.node));
    }

    static <K, V> void foreach(
            KStream<K, V> stream, BiFunction<? super K, ? super V, ? extends Publisher<?>> call, AsyncOptions options) {
        Objects.requireNonNull(call, "call");
        add(
                stream,
                "foreachAsync",
                (key, value) ->
                        Flux.from(requirePublisher(call.apply(key, value))).then(),
                options,
                WhenEmpty.EXPECTED);
    }

    private static <P> P requirePublisher(@Nullable P publisher) {
        return Objects.requireNonNull(publisher, "The function returned null. For no result, return Mono.empty()");
    }

    /**
     * The topic name to give the serde when keys are serialized only to compare them. Changed keys get a name of their
     * own, since a serde may tie a schema to the source topic's name.
     */
    private static String keyTopic(KStream<?, ?> stream, String applicationId, String kind) {
        Node node = stream.node;
        return stream.rekeyed ? applicationId + "-" + kind + "-" + node.id() : node.topicUpstream(applicationId);
    }
}
