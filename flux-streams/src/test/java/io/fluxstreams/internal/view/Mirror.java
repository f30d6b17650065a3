package io.fluxstreams.internal.view;

import io.fluxstreams.view.TableEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.SignalType;

/** A subscriber that keeps a copy of the table, and reads only as much as it is told to. */
final class Mirror<K> extends BaseSubscriber<TableEvent<K, String>> {
    final Map<K, String> rows = new HashMap<>();
    final List<TableEvent<K, String>> events = new ArrayList<>();
    String token = "";
    Throwable error;
    SignalType ending;

    static <K> Mirror<K> of(Flux<TableEvent<K, String>> subscription, long demand) {
        Mirror<K> mirror = subscription.subscribeWith(new Mirror<>());
        mirror.request(demand);
        return mirror;
    }

    static <K> Mirror<K> of(Flux<TableEvent<K, String>> subscription) {
        return of(subscription, Long.MAX_VALUE);
    }

    /** The events since the last call, in short form, without progress. */
    List<String> take() {
        List<String> taken = events.stream()
                .filter(event -> !(event instanceof TableEvent.Progress))
                .map(Mirror::show)
                .toList();
        events.clear();
        return taken;
    }

    private static String show(TableEvent<?, ?> event) {
        if (event instanceof TableEvent.Upsert<?, ?> upsert) {
            return upsert.key() + "=" + upsert.value();
        } else if (event instanceof TableEvent.Delete<?, ?> delete) {
            return "-" + delete.key();
        }
        return event instanceof TableEvent.Reset<?, ?> reset ? "reset:" + reset.reason() : "ready";
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {}

    @Override
    protected void hookOnNext(TableEvent<K, String> event) {
        events.add(event);
        event.applyTo(rows);
        if (event instanceof TableEvent.Reset) {
            token = "";
        } else if (event instanceof TableEvent.Progress<K, String> progress
                && !progress.token().isEmpty()) {
            token = progress.token();
        }
    }

    @Override
    protected void hookOnError(Throwable failure) {
        error = failure;
    }

    @Override
    protected void hookFinally(SignalType signal) {
        ending = signal;
    }
}
