package io.fluxstreams.faults;

import io.fluxstreams.faults.Proxy.Held;
import io.fluxstreams.faults.Proxy.Step;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;

/**
 * Causes one fault, and then undoes it as an operator would. Most strike while the victim is in the middle of a commit;
 * if it does not commit in time, they strike anyway and say so.
 */
final class Saboteur {
    static final Duration SESSION_TIMEOUT = Duration.ofSeconds(3);

    private static final Duration AMBUSH = Duration.ofSeconds(4);

    private final Brokers brokers;
    private final Customers customers;
    private final Instance victim;
    private final Random random;
    private final Consumer<String> struck;
    private final List<Step> steps;

    /** It tells {@code struck} what it has done, at that moment. */
    Saboteur(
            Brokers brokers,
            Customers customers,
            Instance victim,
            List<Step> steps,
            Random random,
            Consumer<String> struck) {
        this.brokers = brokers;
        this.customers = customers;
        this.victim = victim;
        this.steps = steps;
        this.random = random;
        this.struck = struck;
    }

    void cause(Fault fault) throws IOException, InterruptedException {
        switch (fault) {
            case KILL -> killAnd(() -> {});
            case DELETE_STATE -> killAnd(() -> Utils.delete(victim.stateDir().toFile()));
            case DAMAGE_STATE -> killAnd(this::damageFiles);
            case FREEZE -> freeze();
            case CUT -> cut();
            case CUT_LINK -> cutLink();
            case CUT_ALL -> cutAll();
            case QUIET -> quiet();
            case LEAVE -> leave();
            case JOIN -> visit();
            case FAIL_DISK -> failDisk();
            case KILL_BROKER -> killBroker(Step.RECORDS);
            case KILL_COORDINATOR -> killBroker(steps.get(steps.size() - 1));
            case FREEZE_BROKER -> freezeBroker();
        }
    }

    private interface FileWork {
        void run() throws IOException;
    }

    private void killAnd(FileWork whileDown) throws IOException, InterruptedException {
        Optional<Held> held = ambush(anyStep());
        victim.kill();
        release(held);
        whileDown.run();
        pause(0, 2000);
        victim.start();
    }

    /** The held request may arrive only once the instance has woken, which is after its tasks have moved. */
    private void freeze() throws IOException, InterruptedException {
        Optional<Held> held = ambush(anyStep());
        victim.signal("STOP");
        if (random.nextBoolean()) {
            release(held);
        }
        pause(SESSION_TIMEOUT.toMillis() + 1000, SESSION_TIMEOUT.toMillis() + 4000);
        victim.signal("CONT");
        held.ifPresent(request -> request.release(true));
    }

    private void cut() throws InterruptedException {
        Optional<Held> held = ambush(anyStep());
        brokers.proxy.cut(victim.name);
        release(held);
        pause(0, 2 * SESSION_TIMEOUT.toMillis());
        brokers.proxy.mend(victim.name);
    }

    /** Unless that broker coordinates the group, the victim keeps its tasks, and some of their inputs only seem quiet. */
    private void cutLink() throws InterruptedException {
        int far = random.nextInt(Brokers.COUNT);
        struck.accept(victim.name + " and broker " + far);
        brokers.proxy.silence((client, broker) -> client.equals(victim.name) && broker == far, shortCut());
    }

    /** The input keeps coming meanwhile. */
    private void cutAll() throws InterruptedException {
        struck.accept("all instances");
        brokers.proxy.silence((client, broker) -> client.startsWith(Instance.PREFIX), shortCut());
    }

    private Duration shortCut() {
        return Duration.ofMillis(random.nextLong(3500, 4501));
    }

    /** It lasts long enough for the partition to be proven idle. */
    private void quiet() throws InterruptedException {
        int partition = random.nextInt(Shop.PARTITIONS);
        TopicPartition orders = new TopicPartition(Shop.ORDERS, partition);
        TopicPartition payments = new TopicPartition(Shop.PAYMENTS, partition);
        Set<TopicPartition> quiet = List.of(Set.of(orders, payments), Set.of(orders), Set.of(payments))
                .get(random.nextInt(3));
        customers.keepQuiet(quiet);
        struck.accept(quiet.toString());
        pause(4000, 8000);
        customers.keepQuiet(Set.of());
    }

    private void leave() throws InterruptedException {
        struck.accept(victim.name);
        victim.stop();
        pause(0, 3000);
        victim.start();
    }

    private void visit() throws InterruptedException {
        struck.accept(victim.name);
        victim.start();
        pause(8000, 14_000);
        if (victim.isAlive()) {
            victim.stop();
        } else {
            throw new IllegalStateException(victim.name + " ended by itself: " + victim.failure());
        }
    }

    /** An instance may give up on a disk that keeps failing. The campaign starts it again, whenever it has ended. */
    private void failDisk() throws IOException, InterruptedException {
        // Above zero, some files can be begun and then not finished.
        String limit = String.valueOf(random.nextBoolean() ? 0 : random.nextInt(20_000));
        victim.limitFiles(limit);
        struck.accept(victim.name + ", files limited to " + limit + " bytes");
        pause(300, 4000);
        victim.limitFiles("unlimited");
        pause(2000, 2000);
    }

    /** Whichever broker a commit request goes to is the victim's transaction coordinator. */
    private void killBroker(Step step) throws InterruptedException {
        Optional<Held> held = ambush(step);
        int broker = held.map(Held::broker).orElse(random.nextInt(Brokers.COUNT));
        release(held);
        brokers.kill(broker);
        pause(0, 2000);
        brokers.restart(broker);
    }

    private void freezeBroker() throws IOException, InterruptedException {
        Optional<Held> held = ambush(anyStep());
        int broker = held.map(Held::broker).orElse(random.nextInt(Brokers.COUNT));
        brokers.signal(broker, "STOP");
        release(held);
        pause(8000, 20_000);
        brokers.signal(broker, "CONT");
        // At first it still believes that it is in sync, and would say so.
        pause(2000, 2000);
        brokers.awaitInSync(broker);
    }

    private void damageFiles() throws IOException {
        List<Path> files;
        try (Stream<Path> all = Files.walk(victim.stateDir())) {
            files = all.filter(Files::isRegularFile).sorted().toList();
        }
        for (Path path : files) {
            if (random.nextInt(6) == 0 && Files.size(path) > 0) {
                damage(path);
            }
        }
    }

    private void damage(Path path) throws IOException {
        int how = random.nextInt(3);
        if (how == 0) {
            Files.delete(path);
            return;
        }
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            long at = random.nextLong(file.length());
            if (how == 1) {
                file.setLength(at);
            } else {
                byte[] noise = new byte[16];
                random.nextBytes(noise);
                file.seek(at);
                file.write(noise);
            }
        }
    }

    private Step anyStep() {
        return steps.get(random.nextInt(steps.size()));
    }

    private Optional<Held> ambush(Step step) {
        Optional<Held> held = brokers.proxy.hold(victim.name, step, AMBUSH);
        struck.accept(victim.name
                + held.map(request ->
                                ", sending " + step.name().toLowerCase(Locale.ROOT) + " to broker " + request.broker())
                        .orElse(", between commits"));
        return held;
    }

    private void release(Optional<Held> held) {
        boolean arrives = random.nextBoolean();
        held.ifPresent(request -> request.release(arrives));
    }

    private void pause(long least, long most) throws InterruptedException {
        Thread.sleep(random.nextLong(least, most + 1));
    }
}
