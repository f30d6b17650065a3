package io.fluxstreams.faults;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.faults.Proxy.Step;
import io.fluxstreams.faults.Watcher.Silence;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Decides which fault comes when. Faults are dealt from a shuffled deck and overlap, but only one broker is down at a
 * time, and no new fault comes while any output has been silent for long: it must recover unaided, or it is a stall.
 */
final class Campaign implements AutoCloseable {
    static final Duration STALL = Duration.ofSeconds(60);

    private static final Duration RECOVERING = Duration.ofSeconds(10);
    private static final Duration SPACING = Duration.ofSeconds(1);

    private final Brokers brokers;
    private final Customers customers;
    private final List<Instance> regulars;
    private final Instance visitor;
    private final Watcher watcher;
    private final PrintWriter out;
    private final ExecutorService saboteurs = Executors.newCachedThreadPool();
    /** The {@linkplain #target targets} that a fault is at work on. */
    private final Set<Object> busy = ConcurrentHashMap.newKeySet();

    private final Map<Fault, Integer> caused = new ConcurrentSkipListMap<>();
    private final AtomicReference<@Nullable Exception> trouble = new AtomicReference<>();
    private Duration longestSilence = Duration.ZERO;

    Campaign(
            Brokers brokers,
            Customers customers,
            List<Instance> regulars,
            Instance visitor,
            Watcher watcher,
            PrintWriter out) {
        this.brokers = brokers;
        this.customers = customers;
        this.regulars = regulars;
        this.visitor = visitor;
        this.watcher = watcher;
        this.out = out;
    }

    /** Causes faults for so long, and returns when the last has been undone. */
    void run(List<Fault> faults, List<Step> steps, Random random, Duration length) throws InterruptedException {
        while (watcher.count(Shop.WINDOWS) == 0) {
            watch();
        }
        longestSilence = Duration.ZERO;
        List<Fault> deck = new ArrayList<>();
        long end = System.nanoTime() + length.toNanos();
        long next = System.nanoTime();
        while (System.nanoTime() < end) {
            if (watch().compareTo(RECOVERING) < 0 && System.nanoTime() >= next) {
                if (deck.stream().allMatch(Fault::hitsBroker) && (deck.isEmpty() || busy.contains(brokers))) {
                    List<Fault> fresh = new ArrayList<>();
                    faults.forEach(fault -> fresh.addAll(Collections.nCopies(fault.cards(), fault)));
                    fresh.removeAll(deck);
                    Collections.shuffle(fresh, random);
                    deck.addAll(fresh);
                }
                if (deal(deck, steps, random)) {
                    next = System.nanoTime() + SPACING.toNanos();
                }
            }
        }
        while (!busy.isEmpty()) {
            watch();
        }
    }

    Map<Fault, Integer> caused() {
        return caused;
    }

    Duration longestSilence() {
        return longestSilence;
    }

    /** Restarts an instance that has given up on its disk, and throws if one has ended that no fault accounts for. */
    void requireSound() throws InterruptedException {
        customers.requireSound();
        Exception error = trouble.get();
        if (error != null) {
            throw new FluxStreamsException("A fault could not be caused or undone: " + error, error);
        }
        for (Instance instance : regulars) {
            if (!busy.contains(instance)
                    && (!instance.isAlive() || !instance.failure().isEmpty())) {
                // Waits for its exit and its last words.
                instance.stop();
                if (!instance.gaveUpOnDisk()) {
                    throw new FluxStreamsException(instance.name + " ended by itself. " + instance.failure());
                }
                out.println(instance.name + " has given up on its disk, and is started again.");
                instance.start();
            }
        }
    }

    @Override
    public void close() throws InterruptedException {
        saboteurs.shutdownNow();
        saboteurs.awaitTermination(1, MINUTES);
    }

    private Duration watch() throws InterruptedException {
        Thread.sleep(100);
        requireSound();
        Silence silence = watcher.silence();
        if (silence.length().compareTo(STALL) > 0) {
            throw new FluxStreamsException(
                    "Stalled: nothing was committed to " + silence.partition() + " for " + STALL.toSeconds() + " s.");
        }
        longestSilence = Collections.max(List.of(longestSilence, silence.length()));
        return silence.length();
    }

    /** Plays the first card that has a target. */
    private boolean deal(List<Fault> deck, List<Step> steps, Random random) {
        for (Fault fault : deck) {
            Optional<Instance> victim = victim(fault, random);
            if (victim.isPresent() && busy.add(target(fault, victim.get()))) {
                deck.remove(fault);
                Random own = new Random(random.nextLong());
                saboteurs.execute(() -> cause(fault, victim.get(), steps, own));
                return true;
            }
        }
        return false;
    }

    /** What a fault needs for itself while it lasts. */
    private Object target(Fault fault, Instance victim) {
        return switch (fault) {
            case QUIET -> customers;
            case CUT_LINK, CUT_ALL -> brokers.proxy;
            default -> fault.hitsBroker() ? brokers : victim;
        };
    }

    private Optional<Instance> victim(Fault fault, Random random) {
        // The last two strike no instance in particular.
        if (fault == Fault.JOIN || fault == Fault.QUIET || fault == Fault.CUT_ALL) {
            return Optional.of(visitor);
        }
        List<Instance> fit = regulars.stream()
                .filter(instance -> instance.hasRun() && !busy.contains(instance))
                .toList();
        return fit.isEmpty() ? Optional.empty() : Optional.of(fit.get(random.nextInt(fit.size())));
    }

    private void cause(Fault fault, Instance victim, List<Step> steps, Random random) {
        try {
            new Saboteur(brokers, customers, victim, steps, random, detail -> {
                        caused.merge(fault, 1, Integer::sum);
                        out.printf("%tT.%<tL  %-17s %s%n", System.currentTimeMillis(), fault, detail);
                    })
                    .cause(fault);
        } catch (Exception e) {
            trouble.compareAndSet(null, e);
        } finally {
            busy.remove(target(fault, victim));
        }
    }
}
