package io.fluxstreams.internal.config.catalog;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The client and topic settings that users cannot change, because the processing guarantee depends on them. */
final class ProtectedSettings {
    /** Client settings that the engine sets itself. A given value is ignored. */
    static final Set<String> OVERRIDDEN = Set.of(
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

    private static final Map<String, Rule> CLIENT_RULES = Map.of(
            "enable.auto.commit", new Rule("false", "offsets must be committed together with their results"),
            "enable.idempotence", new Rule("true", "a retry could duplicate or reorder records"),
            "acks", new Rule("all|-1", "a broker's failure could lose committed records"),
            "retries", new Rule("[1-9][0-9]*", "an idempotent producer must be able to retry"),
            "max.in.flight.requests.per.connection", new Rule("[1-5]", "a retry could reorder records beyond 5"),
            "transactional.id", new Rule("", "each instance has an id of its own, kept in its state directory"),
            "transaction.two.phase.commit.enable", new Rule("false", "a dead instance's transaction must time out"),
            "isolation.level", new Rule("read_committed", "aborted records would be read"));

    private static final Map<String, Rule> TOPIC_RULES = Map.of(
            "cleanup.policy", new Rule("", "changelogs must be compacted, and repartition topics must not"),
            "retention.ms", new Rule("-1", "repartitioned records could expire unread"),
            "retention.bytes", new Rule("-1", "repartitioned records could expire unread"),
            "message.timestamp.type", new Rule("createtime", "rows would lose their timestamps"));

    private ProtectedSettings() {}

    /** Why a setting cannot have this value, or empty if it can. */
    static Optional<String> rejectionReason(String name, Object value, Map<String, Object> ownSettings) {
        SettingPrefix prefix = SettingPrefix.of(name).orElse(SettingPrefix.CONSUMER);
        String bare = SettingPrefix.strip(name);
        if (bare.equals("group.id") && !value.equals(ownSettings.get(SettingCatalog.APPLICATION_ID.name()))) {
            return Optional.of("the group is always named by application.id");
        }
        boolean readsInput = prefix == SettingPrefix.CONSUMER || prefix == SettingPrefix.MAIN_CONSUMER;
        if (bare.equals("isolation.level")
                && readsInput
                && SettingCatalog.GUARANTEE.get(ownSettings).equals("at_least_once")) {
            return Optional.empty();
        }
        if (prefix == SettingPrefix.TOPIC
                && OmittableTopicConfigs.omittedBy(ownSettings).contains(bare)) {
            return Optional.empty();
        }
        return Optional.ofNullable((prefix == SettingPrefix.TOPIC ? TOPIC_RULES : CLIENT_RULES).get(bare))
                .filter(rule -> !value.toString().toLowerCase(Locale.ROOT).matches(rule.allowed()))
                .map(Rule::reason);
    }

    private record Rule(String allowed, String reason) {}
}
