package io.fluxstreams.internal.config.catalog;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The client and topic settings that the processing guarantee rests on. */
final class ProtectedSettings {
    /** Client settings that the engine makes for itself, whatever is given. */
    static final Set<String> OVERRULED = Set.of(
            "key.serializer",
            "value.serializer",
            "key.deserializer",
            "value.deserializer",
            "allow.auto.create.topics",
            "auto.offset.reset",
            "group.instance.id",
            "group.protocol",
            "group.remote.assignor",
            "partition.assignment.strategy");

    private static final Map<String, Rule> CLIENT = Map.of(
            "enable.auto.commit", new Rule("false", "offsets must be committed together with their results"),
            "enable.idempotence", new Rule("true", "a retry could duplicate or reorder records"),
            "acks", new Rule("all|-1", "a broker's failure could lose committed records"),
            "retries", new Rule("[1-9][0-9]*", "an idempotent producer must be able to retry"),
            "max.in.flight.requests.per.connection", new Rule("[1-5]", "a retry could reorder records beyond 5"),
            "transactional.id", new Rule("", "each instance has an id of its own, kept in its state directory"),
            "transaction.two.phase.commit.enable", new Rule("false", "a dead instance's transaction must time out"),
            "isolation.level", new Rule("read_committed", "aborted records would be read"));

    private static final Map<String, Rule> TOPIC = Map.of(
            "cleanup.policy", new Rule("", "changelogs must be compacted, and repartition topics must not"),
            "retention.ms", new Rule("-1", "repartitioned records could expire unread"),
            "retention.bytes", new Rule("-1", "repartitioned records could expire unread"),
            "message.timestamp.type", new Rule("createtime", "rows would lose their timestamps"));

    private ProtectedSettings() {}

    /** Why a setting cannot have this value, or empty if it can. */
    static Optional<String> objection(String name, Object value, Map<String, Object> own) {
        SettingPrefix scope = SettingPrefix.of(name).orElse(SettingPrefix.CONSUMER);
        String bare = SettingPrefix.bare(name);
        if (bare.equals("group.id") && !value.equals(own.get(SettingCatalog.APPLICATION_ID.name()))) {
            return Optional.of("the group is always named by application.id");
        }
        boolean readsInput = scope == SettingPrefix.CONSUMER || scope == SettingPrefix.MAIN_CONSUMER;
        if (bare.equals("isolation.level")
                && readsInput
                && SettingCatalog.GUARANTEE.get(own).equals("at_least_once")) {
            return Optional.empty();
        }
        return Optional.ofNullable((scope == SettingPrefix.TOPIC ? TOPIC : CLIENT).get(bare))
                .filter(rule -> !value.toString().toLowerCase(Locale.ROOT).matches(rule.allowed()))
                .map(Rule::reason);
    }

    private record Rule(String allowed, String reason) {}
}
