package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.topics.Manifest.Entry;
import io.fluxstreams.internal.topics.Manifest.Role;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicIdException;

/** Creates and deletes an application's topics for the offline commands, many in one request. */
final class OwnedTopics {
    /** A compacted topic with the replicas and own settings of another. */
    record Wanted(String name, Role role, int partitions, TopicDescription like) {}

    private final AdminCalls cluster;

    OwnedTopics(AdminCalls cluster) {
        this.cluster = cluster;
    }

    /** Claims the topics in the manifest, and returns once every partition has a leader. */
    Map<String, TopicDescription> create(List<Wanted> topics) {
        Map<String, Entry> claims = new TreeMap<>();
        Map<String, NewTopic> missing = new TreeMap<>();
        for (Wanted topic : topics) {
            claims.put(topic.name(), new Entry(topic.role()));
            missing.put(topic.name(), toNewTopic(topic));
        }
        Manifest.write(cluster, claims);
        Map<String, Uuid> ids = new TreeMap<>();
        // A name may be taken for a moment after its topic was deleted.
        if (!cluster.deadline()
                .poll(() -> tryCreate(missing, ids), Set::isEmpty)
                .isEmpty()) {
            throw cluster.failure("create " + String.join(", ", missing.keySet()), cluster.timeout());
        }
        Map<String, TopicDescription> created = new TreeMap<>();
        List<TopicPartition> partitions = new ArrayList<>();
        for (Wanted topic : topics) {
            Uuid id = Objects.requireNonNull(ids.get(topic.name()));
            TopicDescription found = cluster.deadline()
                    .poll(
                            () -> cluster.describe(topic.name()),
                            now -> now.topicId().equals(id));
            created.put(topic.name(), found);
            partitions.addAll(AdminCalls.partitionsOf(found));
            claims.put(topic.name(), new Entry(topic.role(), id, RepartitionContents.NONE));
        }
        cluster.logEndOffsets(partitions);
        Manifest.write(cluster, claims);
        return created;
    }

    /** Deletes by id, which spares a topic that has been created anew. Returns once the names are free. */
    void delete(Collection<TopicDescription> topics) {
        List<String> names = topics.stream().map(TopicDescription::name).toList();
        String what = "delete " + String.join(", ", names);
        cluster.admin()
                .deleteTopics(TopicCollection.ofTopicIds(
                        topics.stream().map(TopicDescription::topicId).toList()))
                .topicIdValues()
                .values()
                .forEach(answer -> cluster.awaitUnless(UnknownTopicIdException.class, what, answer));
        if (!cluster.deadline()
                .poll(() -> cluster.describe(names), Map::isEmpty)
                .isEmpty()) {
            throw cluster.failure(what, cluster.timeout());
        }
    }

    /** Moves the topics that it creates from the first map to the second, and gives the names that are left. */
    private Set<String> tryCreate(Map<String, NewTopic> missing, Map<String, Uuid> ids) {
        CreateTopicsResult answers = cluster.admin().createTopics(List.copyOf(missing.values()));
        for (String name : missing.keySet()) {
            cluster.awaitUnless(TopicExistsException.class, "create topic " + name, answers.topicId(name))
                    .ifPresent(id -> ids.put(name, id));
        }
        missing.keySet().removeAll(ids.keySet());
        return missing.keySet();
    }

    private NewTopic toNewTopic(Wanted topic) {
        Map<String, String> settings = new TopicSpec(
                        topic.name(), topic.partitions(), topic.role(), false, RepartitionContents.NONE)
                .config(cluster.config());
        ReportedConfig own = cluster.topicConfig(topic.like().name());
        own.config().entries().stream()
                .filter(entry -> own.isSetOnTopic(entry.name()) && entry.value() != null)
                .forEach(entry -> settings.put(entry.name(), entry.value()));
        short replicas = (short) topic.like().partitions().get(0).replicas().size();
        return new NewTopic(topic.name(), topic.partitions(), replicas).configs(settings);
    }
}
