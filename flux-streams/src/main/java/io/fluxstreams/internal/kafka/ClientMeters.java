package io.fluxstreams.internal.kafka;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.kafka.KafkaClientMetrics;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.jspecify.annotations.Nullable;

/** Publishes the Kafka clients' own metrics, if there is a registry for them. Each binding returns what ends it. */
public final class ClientMeters {
    public static final ClientMeters NONE = new ClientMeters(null);

    private final @Nullable MeterRegistry registry;

    public ClientMeters(@Nullable MeterRegistry registry) {
        this.registry = registry;
    }

    Runnable bind(Consumer<?, ?> consumer) {
        return bind(refresher -> new KafkaClientMetrics(consumer, Tags.empty(), refresher));
    }

    Runnable bind(Producer<?, ?> producer) {
        return bind(refresher -> new KafkaClientMetrics(producer, Tags.empty(), refresher));
    }

    private Runnable bind(Function<ScheduledExecutorService, KafkaClientMetrics> binder) {
        if (registry == null) {
            return () -> {};
        }
        Refresher refresher = new Refresher();
        KafkaClientMetrics metrics = binder.apply(refresher);
        metrics.bindTo(registry);
        return () -> {
            refresher.cancel();
            metrics.close();
        };
    }

    /**
     * Runs one binding's periodic refresh on a thread common to all. Micrometer would start a thread for each client,
     * and never cancels the refresh on a scheduler that it is given.
     */
    private static final class Refresher extends ScheduledThreadPoolExecutor {
        private static final ScheduledThreadPoolExecutor COMMON = new ScheduledThreadPoolExecutor(0, work -> {
            Thread thread = new Thread(work, "flux-client-meters");
            thread.setDaemon(true);
            return thread;
        });

        static {
            COMMON.setRemoveOnCancelPolicy(true);
            COMMON.setKeepAliveTime(5, TimeUnit.SECONDS);
        }

        private @Nullable ScheduledFuture<?> scheduled;

        Refresher() {
            super(0);
        }

        @Override
        public synchronized ScheduledFuture<?> scheduleAtFixedRate(
                Runnable refresh, long delay, long period, TimeUnit unit) {
            scheduled = COMMON.scheduleAtFixedRate(() -> runUnlessCancelled(refresh), delay, period, unit);
            return scheduled;
        }

        synchronized void cancel() {
            if (scheduled != null) {
                scheduled.cancel(false);
                scheduled = null;
            }
        }

        private synchronized void runUnlessCancelled(Runnable refresh) {
            if (scheduled != null) {
                refresh.run();
            }
        }
    }
}
