package io.fluxstreams.internal.runtime;

import io.fluxstreams.internal.kafka.TransactionWriter;
import io.fluxstreams.state.ByteStore;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;

/** Does something just before or after one step of a commit, on the real producer and the real stores. */
final class Faults {
    private record Armed(String point, Runnable fault, CompletableFuture<Void> fired) {}

    /** The points that have been passed, such as {@code before Writer.commit}. */
    final List<String> passed = new CopyOnWriteArrayList<>();

    private final AtomicReference<Armed> armed = new AtomicReference<>();

    TestHooks seams() {
        return new TestHooks(writer -> wrap(TransactionWriter.class, writer), store -> wrap(ByteStore.class, store));
    }

    /** Runs a fault once, on the thread that next reaches the point. The result completes as it begins. */
    CompletableFuture<Void> at(String point, Runnable fault) {
        Armed next = new Armed(point, fault, new CompletableFuture<>());
        armed.set(next);
        return next.fired();
    }

    private <T> T wrap(Class<T> type, T real) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
            String step = type.getSimpleName().replace("Transaction", "") + "." + method.getName();
            try {
                pass("before " + step);
                // Like a process that dies, a producer that is closed at once leaves its transaction open.
                Object result = method.invoke(real, step.equals("Writer.close") ? new Object[] {Duration.ZERO} : args);
                Armed next = armed.get();
                if (result instanceof Future<?> write
                        && next != null
                        && next.point().equals("after " + step)) {
                    write.get();
                }
                pass("after " + step);
                return result;
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }));
    }

    private void pass(String point) {
        if (point.contains("Writer")) {
            passed.add(point);
        }
        Armed now = armed.get();
        if (now != null && now.point().equals(point) && armed.compareAndSet(now, null)) {
            now.fired().complete(null);
            now.fault().run();
        }
    }
}
