package io.fluxstreams.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.config.Guarantee;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.faults.Checker.Finding;
import io.fluxstreams.faults.Checker.Line;
import io.fluxstreams.faults.Proxy.Step;
import io.fluxstreams.samples.host.Launcher;
import io.fluxstreams.samples.host.WholeTopic;
import io.fluxstreams.samples.host.Workspace;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code faults} command. */
@Command(
        name = "samples/run faults",
        description = "Kills, freezes and cuts off three instances on three brokers, and checks every result.")
public final class FaultsCommand implements Callable<Integer> {
    private static final double MOST_MINUTES = 60;

    @Option(names = "--seed", paramLabel = "N", description = "Chooses the input and the faults. Default: 1.")
    long seed = 1;

    @Option(names = "--minutes", paramLabel = "M", description = "How long faults keep coming, up to 60. Default: 2.")
    double minutes = 2;

    @Option(
            names = "--only",
            paramLabel = "FAULT",
            split = ",",
            description = "The faults to cause. Default: ${COMPLETION-CANDIDATES}.")
    List<Fault> only = new ArrayList<>();

    @Option(
            names = "--set",
            paramLabel = "KEY=VALUE",
            description = "A setting of the instances, such as processing.guarantee=at_least_once. May be repeated.")
    Map<String, String> overrides = new LinkedHashMap<>();

    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            description = "An empty directory in which to keep the logs and data. Default: a temporary one.")
    @Nullable
    Path dataDir;

    @Spec
    @SuppressWarnings("NullAway.Init")
    CommandSpec spec;

    /** Right results prove nothing if no fault was caused. */
    enum Verdict {
        PASSED,
        FAILED,
        INCONCLUSIVE;

        static Verdict of(boolean clean, int faults) {
            return !clean ? FAILED : faults == 0 ? INCONCLUSIVE : PASSED;
        }
    }

    /** Runs the faults, and exits with its status. */
    public static void main(String[] args) {
        Launcher.run(Launcher.commandLine(new FaultsCommand()), args);
    }

    @Override
    public Integer call() throws IOException, InterruptedException, ExecutionException {
        if (!(minutes > 0 && minutes <= MOST_MINUTES)) {
            throw new FluxStreamsException("--minutes is " + minutes + ". Give more than 0, and at most 60.");
        }
        boolean exactlyOnce = Settings.from(settings("127.0.0.1:9092")).guarantee() == Guarantee.EXACTLY_ONCE;
        List<Step> steps = exactlyOnce ? List.of(Step.values()) : List.of(Step.RECORDS);
        PrintWriter out = spec.commandLine().getOut();
        try (Workspace workspace = new Workspace(dataDir)) {
            requireEmpty(workspace.dir());
            Brokers brokers = workspace.own(new Brokers(workspace.dir()));
            brokers.start(
                    Stream.concat(Shop.INPUTS.stream(), Shop.OUTPUTS.stream()).toList());
            String servers = brokers.bootstrapServers();
            List<Instance> regulars = new ArrayList<>();
            for (int number = 1; number <= 3; number++) {
                regulars.add(workspace.own(new Instance(number, workspace.dir(), settings(servers))));
            }
            Instance visitor = workspace.own(new Instance(4, workspace.dir(), settings(servers)));
            start(regulars);
            Customers customers = workspace.own(new Customers(servers, seed));
            Watcher watcher = workspace.own(new Watcher(servers));
            Campaign campaign = workspace.own(new Campaign(brokers, customers, regulars, visitor, watcher, out));

            List<Fault> faults = only.isEmpty() ? List.of(Fault.values()) : only;
            campaign.run(faults, steps, new Random(seed), Duration.ofMillis((long) (minutes * 60_000)));
            customers.finish();

            Checker checker = new Checker(
                    read(servers, Shop.ORDERS),
                    read(servers, Shop.PAYMENTS),
                    read(servers, Shop.RATES),
                    read(servers, Shop.DISCOUNTS));
            Map<String, Long> stored = awaitResults(checker, campaign, watcher, regulars);
            for (Instance instance : regulars) {
                instance.stop();
            }
            return report(out, campaign, check(checker, servers, stored));
        }
    }

    private Map<String, String> settings(String servers) {
        Map<String, String> settings = new HashMap<>();
        settings.put("application.id", "shop");
        settings.put("bootstrap.servers", servers);
        settings.put("session.timeout.ms", String.valueOf(Saboteur.SESSION_TIMEOUT.toMillis()));
        // On a busy machine, three brokers can need more than the default for one task's partitions.
        settings.put("transaction.timeout.ms", "25000");
        settings.put("num.stream.threads", "2");
        settings.put("num.standby.replicas", String.valueOf(seed & 1));
        settings.put("rocksdb.memory.bytes", String.valueOf(8 << 20));
        // Fewer commits and fetches leave the cores to recovery.
        settings.put("commit.spacing.ms", "400");
        settings.put("commit.interval.ms", "400");
        settings.put("fetch.max.wait.ms", "200");
        settings.put("metric.reporters", "");
        settings.put("enable.metrics.push", "false");
        settings.putAll(overrides);
        return settings;
    }

    private static void start(List<Instance> instances) throws InterruptedException {
        instances.forEach(Instance::start);
        long deadline = System.nanoTime() + Duration.ofMinutes(3).toNanos();
        for (Instance instance : instances) {
            while (!instance.hasRun()) {
                if (!instance.isAlive() || System.nanoTime() > deadline) {
                    throw new FluxStreamsException(instance.name + " has not started. " + instance.failure());
                }
                Thread.sleep(100);
            }
        }
    }

    /** Waits until all the results should be there, and returns the balances in the instances' stores. */
    private static Map<String, Long> awaitResults(
            Checker checker, Campaign campaign, Watcher watcher, List<Instance> instances)
            throws IOException, InterruptedException {
        for (Instance instance : instances) {
            instance.showRows();
        }
        Map<String, Long> rows = new HashMap<>();
        long deadline = System.nanoTime() + Campaign.STALL.toNanos();
        while (System.nanoTime() < deadline
                && !(checker.reached(rows)
                        && checker.topics().stream().allMatch(topic -> watcher.count(topic) >= checker.size(topic)))) {
            Thread.sleep(100);
            campaign.requireSound();
            instances.forEach(instance -> instance.rows.forEach((key, cents) -> rows.merge(key, cents, Math::max)));
        }
        return rows;
    }

    private static List<Finding> check(Checker checker, String servers, Map<String, Long> stored) {
        List<Finding> findings = new ArrayList<>();
        checker.topics().forEach(topic -> findings.add(checker.checkTopic(topic, read(servers, topic))));
        Map<String, Long> published = new HashMap<>();
        read(servers, Shop.BALANCES).forEach(line -> published.put(line.key(), Long.valueOf(line.value())));
        findings.add(checker.checkBalances("balances, topic", published));
        findings.add(checker.checkBalances("balances, stores", stored));
        return findings;
    }

    private static int report(PrintWriter out, Campaign campaign, List<Finding> findings) {
        String row = "%-17s %9s %6s %11s %10s %6s%n";
        out.printf("%n" + row, "", "expected", "lost", "duplicated", "reordered", "wrong");
        for (Finding finding : findings) {
            out.printf(
                    row,
                    finding.subject(),
                    finding.expected(),
                    finding.lost().size(),
                    finding.duplicated().size(),
                    finding.reordered().size(),
                    finding.wrong().size());
        }
        for (Finding finding : findings) {
            example(out, finding, "lost", finding.lost());
            example(out, finding, "duplicated", finding.duplicated());
            example(out, finding, "reordered", finding.reordered());
            example(out, finding, "wrong", finding.wrong());
        }
        boolean clean = findings.stream().allMatch(Finding::clean);
        int faults =
                campaign.caused().values().stream().mapToInt(Integer::intValue).sum();
        Verdict verdict = Verdict.of(clean, faults);
        out.printf(
                "%n%s after %d faults %s. The longest silence of an output partition was %.1f s.%n",
                verdict, faults, campaign.caused(), campaign.longestSilence().toMillis() / 1000.0);
        return verdict == Verdict.PASSED ? 0 : 1;
    }

    private static void example(PrintWriter out, Finding finding, String kind, List<String> lines) {
        if (!lines.isEmpty()) {
            out.printf("First %s in %s: %s%n", kind, finding.subject(), lines.get(0));
        }
    }

    private static List<Line> read(String servers, String topic) {
        List<Line> lines = new ArrayList<>();
        WholeTopic.read(
                Map.of("bootstrap.servers", servers),
                topic,
                record -> lines.add(new Line(
                        record.partition(),
                        record.timestamp(),
                        new String(record.key(), UTF_8),
                        new String(record.value(), UTF_8))));
        return lines;
    }

    private static void requireEmpty(Path dir) throws IOException {
        try (Stream<Path> entries = Files.list(dir)) {
            if (entries.findAny().isPresent()) {
                throw new FluxStreamsException(dir + " is not empty. A fault run needs a --data-dir of its own.");
            }
        }
    }
}
