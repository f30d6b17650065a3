package io.fluxstreams.faults;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.joining;

import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.process.Jvm;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;

/** Three broker processes, which all clients reach through a {@link Proxy}. Topics have three replicas and need two. */
final class Brokers implements AutoCloseable {
    static final int COUNT = 3;

    final Proxy proxy;

    private final Path dir;
    private final List<Integer> ports;
    private final Map<Integer, Jvm> running = new ConcurrentHashMap<>();
    private final Map<Integer, Long> pids = new ConcurrentHashMap<>();
    private final Admin admin;

    /** A broker's process. */
    static final class Node {
        private Node() {}

        public static void main(String[] args) {
            System.out.println("PID " + ProcessHandle.current().pid());
            Child.dieWithParent();
            LocalBroker.main(args);
        }
    }

    Brokers(Path dir) throws IOException {
        this.dir = dir;
        this.ports = unusedPorts(3 * COUNT);
        this.proxy = new Proxy(ports.subList(0, COUNT));
        this.admin = Admin.create(Map.of("bootstrap.servers", bootstrapServers(), "request.timeout.ms", 5000));
    }

    String bootstrapServers() {
        return IntStream.range(0, COUNT)
                .mapToObj(node -> address(proxy.port(node)))
                .collect(joining(","));
    }

    void start(List<String> topics) throws InterruptedException, ExecutionException {
        List<CountDownLatch> ready = new ArrayList<>();
        for (int node = 0; node < COUNT; node++) {
            ready.add(launch(node));
        }
        for (int node = 0; node < COUNT; node++) {
            await(node, ready.get(node));
        }
        admin.createTopics(topics.stream()
                        .map(name -> new NewTopic(name, Optional.of(Shop.PARTITIONS), Optional.empty()))
                        .toList())
                .all()
                .get();
    }

    void kill(int node) {
        Optional.ofNullable(running.remove(node)).ifPresent(Jvm::kill);
    }

    /** Sends {@code STOP} or {@code CONT}. */
    void signal(int node, String signal) throws IOException, InterruptedException {
        Child.signal(running.get(node), Objects.requireNonNull(pids.get(node)), signal);
    }

    void restart(int node) throws InterruptedException {
        await(node, launch(node));
        awaitInSync(node);
    }

    /** Returns once the node is in sync again, so that losing another loses no data. */
    void awaitInSync(int node) throws InterruptedException {
        long deadline = System.nanoTime() + MINUTES.toNanos(2);
        while (!inSync()) {
            if (System.nanoTime() > deadline) {
                throw new FluxStreamsException("Broker " + node + " has not caught up in two minutes.");
            }
            Thread.sleep(300);
        }
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
        running.values().forEach(Jvm::kill);
        proxy.close();
    }

    private boolean inSync() throws InterruptedException {
        try {
            var names = admin.listTopics(new ListTopicsOptions().listInternal(true))
                    .names()
                    .get();
            return admin.describeTopics(names).allTopicNames().get().values().stream()
                    .flatMap(topic -> topic.partitions().stream())
                    .allMatch(partition -> partition.isr().size() == COUNT);
        } catch (ExecutionException e) {
            return false;
        }
    }

    private CountDownLatch launch(int node) {
        Path home = dir.resolve("broker-" + node);
        String others = ",CONTROLLER://" + address(ports.get(COUNT + node)) + ",INTERNAL://"
                + address(ports.get(2 * COUNT + node));
        List<String> args = List.of(
                home.resolve("data").toString(),
                String.valueOf(node),
                list(ports.subList(0, COUNT)),
                list(ports.subList(COUNT, 2 * COUNT)),
                "listeners=CLIENT://" + address(ports.get(node)) + others,
                "advertised.listeners=CLIENT://" + address(proxy.port(node)) + others,
                "leader.imbalance.check.interval.seconds=10",
                "broker.heartbeat.interval.ms=500",
                "metric.reporters=");
        CountDownLatch ready = new CountDownLatch(1);
        running.put(node, Child.start(home, "320m", Node.class, args, line -> {
            if (line.startsWith("PID ")) {
                pids.put(node, Long.valueOf(line.substring("PID ".length())));
            } else if (line.startsWith("READY")) {
                ready.countDown();
            }
        }));
        return ready;
    }

    private void await(int node, CountDownLatch ready) throws InterruptedException {
        long deadline = System.nanoTime() + MINUTES.toNanos(2);
        while (!ready.await(100, MILLISECONDS)) {
            if (System.nanoTime() > deadline || !running.values().stream().allMatch(Jvm::isAlive)) {
                throw new FluxStreamsException(
                        "Broker " + node + " has not started. Run with --data-dir to keep the brokers' logs.");
            }
        }
    }

    /** From below the range that Linux hands out, where any new connection could take the port of a broker that is down. */
    private static List<Integer> unusedPorts(int count) {
        return new Random()
                .ints(1000, 20_000, 32_000)
                .distinct()
                .filter(Brokers::isFree)
                .limit(count)
                .boxed()
                .toList();
    }

    private static boolean isFree(int port) {
        try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return probe.isBound();
        } catch (IOException e) {
            return false;
        }
    }

    private static String list(List<Integer> ports) {
        return ports.stream().map(String::valueOf).collect(joining(","));
    }

    private static String address(int port) {
        return "127.0.0.1:" + port;
    }
}
