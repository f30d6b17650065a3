package io.fluxstreams.internal.plan;

import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** How the rows of a table's previous revision become those of this one. */
public record Migration<T>(Serde<T> serde, Function<? super T, ? extends @Nullable Object> function) {}
