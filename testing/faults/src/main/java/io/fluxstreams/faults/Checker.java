package io.fluxstreams.faults;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Works out in one pass over the input, with plain collections, what {@link Shop} must have produced. */
final class Checker {
    private final Map<String, Map<String, Place>> expected = new LinkedHashMap<>();
    private final Map<String, Long> balances = new TreeMap<>();

    /** A record of a topic. */
    record Line(int partition, long timestamp, String key, String value) {
        String text() {
            return key + ": " + value;
        }
    }

    /** Within a partition, the records of one lane must come in the order of their ranks. */
    private record Place(String lane, int rank) {}

    /**
     * How a topic or table differs from what it should be. Each list holds the records or rows at fault. A record that
     * a topic has with another value is in two: the right one is lost, and the one that came is wrong.
     */
    record Finding(
            String subject,
            int expected,
            List<String> lost,
            List<String> duplicated,
            List<String> reordered,
            List<String> wrong) {
        boolean clean() {
            return Stream.of(lost, duplicated, reordered, wrong).allMatch(List::isEmpty);
        }
    }

    /** Every value that each account has had in a table. */
    private static final class History {
        private final Map<String, TreeMap<Long, String>> values = new HashMap<>();

        void put(String account, long timestamp, String value) {
            values.computeIfAbsent(account, first -> new TreeMap<>()).put(timestamp, value);
        }

        String at(String account, long timestamp) {
            Map.Entry<Long, String> latest =
                    values.getOrDefault(account, new TreeMap<>()).floorEntry(timestamp);
            if (latest == null) {
                throw new IllegalStateException(account + " has an order at " + timestamp + ", before its terms");
            }
            return latest.getValue();
        }
    }

    /** Each partition's records must be in their order. */
    Checker(List<Line> orders, List<Line> payments, List<Line> rates, List<Line> discounts) {
        History rateHistory = new History();
        rates.forEach(rate -> rateHistory.put(rate.key(), rate.timestamp(), rate.value()));
        History discountHistory = new History();
        for (Line discount : discounts) {
            String[] fields = discount.value().split(" ", -1);
            discountHistory.put(fields[1], discount.timestamp(), fields[0]);
        }
        Map<String, String> paid = new HashMap<>();
        payments.forEach(payment -> paid.put(payment.key(), payment.value()));
        Map<String, Long> counts = new HashMap<>();
        TreeMap<Long, Map<String, Long>> windows = new TreeMap<>();
        long size = Shop.WINDOW.toMillis();
        for (Line order : orders) {
            String[] fields = order.value().split(" ", -1);
            String id = order.key();
            String account = fields[1];
            long cents = Long.parseLong(fields[2]) + Shop.FEE;
            String priced = id + " " + account + " " + cents;
            expect(Shop.PRICED, id + ": " + priced, "partition " + order.partition());
            expect(Shop.POSTINGS, account + ": " + priced, account + " from " + order.partition());
            String terms =
                    rateHistory.at(account, order.timestamp()) + " " + discountHistory.at(account, order.timestamp());
            expect(Shop.BILLED, account + ": " + priced + " " + terms, account + " from " + order.partition());
            expect(Shop.COUNTS, account + ": " + counts.merge(account, 1L, Long::sum), account);
            if (paid.containsKey(id)) {
                // A pair comes out when its later half arrives, which may be either.
                expect(Shop.PAID, id + ": " + priced + " " + paid.get(id), id);
            }
            balances.merge(account, cents, Long::sum);
            windows.computeIfAbsent(order.timestamp() / size * size, start -> new HashMap<>())
                    .merge(account, 1L, Long::sum);
        }
        // Nothing closes the last window.
        windows.pollLastEntry();
        windows.forEach((start, accounts) -> accounts.forEach(
                (account, count) -> expect(Shop.WINDOWS, account + ": " + start + " " + count, account)));
    }

    /** The topics whose every record is known. */
    Set<String> topics() {
        return expected.keySet();
    }

    int size(String topic) {
        return expected.getOrDefault(topic, Map.of()).size();
    }

    /** Whether no balance is short any more. */
    boolean reached(Map<String, Long> rows) {
        return balances.entrySet().stream().allMatch(row -> rows.getOrDefault(row.getKey(), 0L) >= row.getValue());
    }

    Finding checkTopic(String topic, List<Line> committed) {
        Map<String, Place> places = expected.getOrDefault(topic, Map.of());
        Finding finding = blank(topic, places.size());
        Set<String> seen = new HashSet<>();
        Map<String, Integer> reached = new HashMap<>();
        for (Line line : committed) {
            Place place = places.get(line.text());
            if (place == null) {
                finding.wrong().add(line.text());
            } else if (!seen.add(line.text())) {
                finding.duplicated().add(line.text());
            } else if (reached.merge(line.partition() + place.lane(), place.rank(), Math::max) > place.rank()) {
                finding.reordered().add(line.text());
            }
        }
        places.keySet().stream().filter(text -> !seen.contains(text)).forEach(finding.lost()::add);
        return finding;
    }

    Finding checkBalances(String subject, Map<String, Long> rows) {
        Finding finding = blank(subject, balances.size());
        balances.keySet().stream().filter(key -> !rows.containsKey(key)).forEach(finding.lost()::add);
        rows.forEach((account, cents) -> {
            if (!cents.equals(balances.get(account))) {
                finding.wrong().add(account + ": " + cents + " instead of " + balances.get(account));
            }
        });
        return finding;
    }

    private void expect(String topic, String text, String lane) {
        Map<String, Place> places = expected.computeIfAbsent(topic, name -> new LinkedHashMap<>());
        places.put(text, new Place(lane, places.size()));
    }

    private static Finding blank(String subject, int expected) {
        return new Finding(
                subject, expected, new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    }
}
