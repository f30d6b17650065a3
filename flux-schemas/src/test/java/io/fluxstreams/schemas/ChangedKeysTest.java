package io.fluxstreams.schemas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.DeploymentCheck;
import io.fluxstreams.FluxStreams;
import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.config.Settings;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Deployments of tables whose keys have a schema. */
@Tag("slow")
class ChangedKeysTest extends RegistryFixture {
    private static final String ID = "{'name':'id','type':'int'}";
    private static final Schema SHOP_1 = record("Key", ID + ",{'name':'shop','type':'int','default':1}");
    private static final Schema SHOP_2 = record("Key", ID + ",{'name':'shop','type':'int','default':2}");
    private static final Topic<String, String> OUT = Topic.of("out", Serdes.String(), Serdes.String());

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ID,{'name':'shop','type':'int','default':2} | key.shop has the default 1 in one schema, and has the default 2
            ID,{'name':'shop','type':'int'} | key.shop has the default 1 in one schema, and has no default
            ID,{'name':'store','aliases':['shop'],'type':'int','default':1} | key.shop has the default 1 in one schema, and is renamed
            {'name':'no','type':'int'},{'name':'shop','type':'int','default':1} | without a default are [id] in one schema, and are [no]
            {'name':'id','type':'double'},{'name':'shop','type':'int','default':1} | the type of key.id is a whole number
            """)
    void aChangeThatWouldLoseRowsIsRefused(String fields, String reason) {
        try (TestDriver driver = TestDriver.create(table("rows", keyedBy(SHOP_1)))) {
            driver.input(keyedBy(SHOP_1)).send(of(SHOP_1, 7, 1), "Ada");

            assertThatThrownBy(() -> driver.redeploy(table("rows", keyedBy(record("Key", fields.replace("ID", ID))))))
                    .hasMessageContainingAll("'rows'", reason, "new name");
        }
    }

    @Test
    void aFieldMayComeAndGoButNotComeBackWithAnotherDefault() {
        try (TestDriver driver = TestDriver.create(table("rows", keyedBy(KEY)))) {
            driver.input(keyedBy(KEY)).send(of(KEY, 7), "Ada");
            driver.redeploy(table("rows", keyedBy(SHOP_1)));
            assertThat(driver.view("rows").get(of(SHOP_1, 7, 1)).block()).isEqualTo("Ada");
            driver.redeploy(table("rows", keyedBy(KEY)));

            assertThatThrownBy(() -> driver.redeploy(table("rows", keyedBy(SHOP_2))))
                    .hasMessageContaining("has the default 2");
        }
    }

    @Test
    void underANewNameTheTableIsFilledFromItsTopicAndAJoinWaitsForThat() {
        Topic<GenericRecord, String> orders = Topic.of("orders", AvroSerdes.generic(registry, SHOP_2), Serdes.String());
        Topology.Builder next = Topology.builder();
        KTable<GenericRecord, String> renamed = next.table("renamed", keyedBy(SHOP_2));
        next.stream(orders)
                .join(renamed, (order, name) -> name)
                .selectKey((key, name) -> "k", Serdes.String())
                .to(OUT);
        try (TestDriver driver =
                TestDriver.builder(table("rows", keyedBy(SHOP_1))).partitions(3).create()) {
            for (int id = 0; id < 9; id++) {
                driver.input(keyedBy(SHOP_1)).send(of(SHOP_1, id, 1), "c" + id, id);
            }
            driver.holdCommits();
            driver.redeploy(next.build());
            driver.input(orders).send(of(SHOP_2, 4, 1), "tea", 100);
            driver.releaseCommits();

            assertThat(driver.view(renamed).scan().count().block()).isEqualTo(9);
            assertThat(driver.records(OUT)).extracting(StreamRecord::value).containsExactly("c4");
        }
    }

    @Test
    void aRenamedTableRepeatsNoCallUnlessItIsToldTo() {
        List<String> calls = new ArrayList<>();
        try (TestDriver driver = TestDriver.create(calling("rows", false, calls))) {
            driver.input(keyedBy(KEY)).send(of(KEY, 7), "Ada");

            assertThatThrownBy(() -> driver.redeploy(calling("renamed", false, calls)))
                    .hasMessageContainingAll("'renamed'", "a second time", "fromStart()");
            driver.redeploy(calling("renamed", true, calls));
            assertThat(calls).containsExactly("Ada", "Ada");
        }
    }

    @Test
    void onKafkaASchemaThatIsLearnedAfterTheStartIsRememberedAndAGlobalTableIsLoadedAgain(@TempDir Path state) {
        LocalBroker broker = LocalBroker.shared();
        broker.createTopic("shops", 1);
        Settings settings = Settings.builder("changed-keys", broker.bootstrapServers())
                .stateDir(state)
                .build();
        run(both("rows", latest()), settings, app -> {
            app.send(keyedBy(SHOP_1), of(SHOP_1, 7, 1), "Ada").block();
            awaitAda(app, "rows");
            awaitAda(app, "everywhere");
            await().atMost(PATIENCE)
                    .until(() -> !DeploymentCheck.of(both("rows", keyedBy(SHOP_2)), settings)
                            .block()
                            .refusals()
                            .isEmpty());
        });
        run(both("rows", latest()), settings, app -> awaitAda(app, "everywhere"));

        server.register("shops-key", "AVRO", SHOP_2.toString());

        assertThat(DeploymentCheck.of(both("rows", latest()), settings).block().refusals())
                .singleElement()
                .asString()
                .contains("'rows'", "has the default 2");
        assertThat(DeploymentCheck.of(both("rows", keyedBy(SHOP_1)), settings)
                        .block()
                        .refusals())
                .isEmpty();
        run(both("renamed", latest()), settings, app -> {
            awaitAda(app, "renamed");
            awaitAda(app, "everywhere");
        });
    }

    private static void awaitAda(FluxStreams app, String table) {
        assertThat(await().atMost(PATIENCE)
                        .ignoreExceptions()
                        .until(() -> app.view(table).get(of(SHOP_1, 7, 1)).block(), Objects::nonNull))
                .isEqualTo("Ada");
    }

    private static void run(Topology topology, Settings settings, Consumer<FluxStreams> steps) {
        FluxStreams app = FluxStreams.create(topology, settings);
        try {
            app.start().block(PATIENCE);
            steps.accept(app);
        } finally {
            app.stop().block(PATIENCE);
        }
    }

    private Topic<GenericRecord, String> keyedBy(Schema schema) {
        return Topic.of("shops", AvroSerdes.generic(registry, schema), Serdes.String());
    }

    private Topic<GenericRecord, String> latest() {
        return Topic.of("shops", AvroSerdes.generic(registry()), Serdes.String());
    }

    private Topology calling(String name, boolean fromStart, List<String> calls) {
        Topology.Builder builder = Topology.builder();
        KTable<GenericRecord, String> table = builder.table(name, keyedBy(KEY));
        (fromStart ? table.fromStart() : table).toStream().foreach((key, value) -> calls.add(value));
        return builder.build();
    }

    private static Topology table(String name, Topic<GenericRecord, String> topic) {
        Topology.Builder builder = Topology.builder();
        builder.table(name, topic);
        return builder.build();
    }

    private static Topology both(String name, Topic<GenericRecord, String> topic) {
        Topology.Builder builder = Topology.builder();
        builder.table(name, topic);
        builder.globalTable("everywhere", topic);
        return builder.build();
    }
}
