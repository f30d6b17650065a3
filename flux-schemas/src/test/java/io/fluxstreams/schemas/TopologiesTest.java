package io.fluxstreams.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.DynamicMessage;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.TestDriver;
import io.fluxstreams.Topology;
import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.query.QueryOptions;
import io.fluxstreams.query.QueryServer;
import io.fluxstreams.query.client.QueryClient;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.schemas.internal.protobuf.ProtoFiles;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.WindowedSerdes;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.test.scheduler.VirtualTimeScheduler;

@Tag("slow")
class TopologiesTest extends RegistryFixture {
    /** The same key after harmless changes, which give it another id. */
    private static final Schema WIDER_KEY =
            record("Key", "{'name':'shard','type':['null','int'],'default':null},{'name':'id','type':'long'}");

    private static final Schema DOCUMENTED_KEY = record("Key", "{'name':'id','type':'int','doc':'The number'}");
    private static final Topic<String, String> OUT = Topic.of("out", Serdes.String(), Serdes.String());
    private static final Topic<byte[], byte[]> RAW = raw("customers");
    private static final Topic<byte[], byte[]> DEAD = raw("dead");

    record Id(int id) {}

    record Name(String name) {}

    record Seat(String row, long number) {}

    private final Topology.Builder builder = Topology.builder();
    private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
    private final Topic<GenericRecord, GenericRecord> customers = avro("customers", registry);

    /** Another program, with a cache of its own. */
    private final Topic<GenericRecord, GenericRecord> producer = avro("customers", registry());

    private TestDriver driver;

    @AfterEach
    void closeDriver() {
        if (driver != null) {
            driver.close();
        }
    }

    @Test
    void aKeyKeepsItsRowWhenItsSchemaGetsANewId() {
        KTable<GenericRecord, GenericRecord> table = builder.table("customers", customers);
        start(ErrorPolicy.fail());

        driver.app().pause();
        for (int id = 0; id < 20; id++) {
            driver.input(producer).send(of(KEY, id), of(CUSTOMER, "old"), id);
            driver.input(producer).send(of(DOCUMENTED_KEY, id), id % 2 == 0 ? of(CUSTOMER, "new") : null, 100 + id);
        }
        driver.app().resume();
        assertThat(driver.view(table).scan().collectList().block())
                .hasSize(10)
                .allMatch(row -> row.value().equals(of(CUSTOMER, "new")));

        server.register("customers-key", "AVRO", WIDER_KEY.toString());
        Topology.Builder next = Topology.builder();
        KTable<GenericRecord, GenericRecord> again = next.table("customers", avro("customers", registry()));
        driver.redeploy(next.build());
        driver.crashAndRestore();
        driver.input(producer).send(of(WIDER_KEY, null, 4L), of(CUSTOMER, "newest"), 200);

        assertThat(driver.view(again).scan().count().block()).isEqualTo(10);
        assertThat(driver.view(again).row(of(KEY, 4)).block().value()).isEqualTo(of(CUSTOMER, "newest"));
        assertThat(server.subjects()).containsExactly("customers-key", "customers-value");
    }

    @Test
    void aKeyKeepsItsRowWhenItGainsAFieldWithADefault() {
        Schema later = record(
                "Key",
                "{'name':'id','type':'int'},{'name':'shop','type':'long','default':1},"
                        + "{'name':'till','type':['string','null'],'default':'main'}");
        builder.stream(customers).groupByKey().count("counts");
        start(ErrorPolicy.fail());
        driver.input(producer).send(of(KEY, 4), of(CUSTOMER, "Ada"));

        server.register("customers-key", "AVRO", later.toString());
        Topology.Builder next = Topology.builder();
        KTable<GenericRecord, Long> counts =
                next.stream(avro("customers", registry())).groupByKey().count("counts");
        driver.redeploy(next.build());
        driver.input(producer)
                .send(of(KEY, 4), of(CUSTOMER, "Ada"))
                .send(of(later, 4, 1L, "main"), of(CUSTOMER, "Ada"))
                .send(of(later, 4, 2L, "main"), of(CUSTOMER, "Bo"))
                .send(of(later, 4, 1L, null), of(CUSTOMER, "Cy"));

        assertThat(driver.view(counts).scan().collectList().block())
                .extracting(row -> row.key().get("shop") + "/" + row.key().get("till") + "=" + row.value())
                .containsExactlyInAnyOrder("1/main=3", "2/main=1", "1/null=1");
        assertThat(driver.view(counts).row(of(later, 4, 1, "main")).block().value())
                .isEqualTo(3);
    }

    @Test
    void aGlobalTableWaitsWhileTheRegistryIsAway() {
        var table = builder.globalTable("customers", customers);
        start(ErrorPolicy.fail());
        byte[] key = producer.keySerde().serializer().serialize("customers", of(KEY, 1));
        byte[] value = producer.valueSerde().serializer().serialize("customers", of(CUSTOMER, "Ada"));

        server.setAvailable(false);
        driver.input(RAW).send(key, value);
        assertThat(driver.view(table).scan().count().block()).isZero();

        server.setAvailable(true);
        await().atMost(PATIENCE).pollInSameThread().ignoreExceptions().until(() -> {
            clock.advanceTimeBy(Duration.ofSeconds(1));
            return driver.view(table).scan().count().block() == 1;
        });
        assertThat(driver.view(table).row(of(KEY, 1)).block().value()).isEqualTo(of(CUSTOMER, "Ada"));
    }

    @Test
    void aKeyWithAFieldThatTheReaderLacksIsNotMergedWithAnother() {
        Topic<GenericRecord, GenericRecord> narrow =
                Topic.of("customers", AvroSerdes.generic(registry, KEY), customers.valueSerde());
        builder.table("customers", narrow);
        start(ErrorPolicy.deadLetter("dead"));

        driver.input(producer)
                .send(
                        of(record("Key", "{'name':'id','type':'int'},{'name':'shop','type':'int'}"), 1, 2),
                        of(CUSTOMER, "Ada"));

        assertThat(messages()).singleElement().asString().contains("The key has the field shop");
    }

    @Test
    void joinsAndAggregationsRegisterNothing() {
        Schema order = record("Order", "{'name':'customer','type':'int'}");
        Topic<String, GenericRecord> orders =
                Topic.of("orders", AvroSerdes.primitive(registry, String.class), AvroSerdes.generic(registry));
        KTable<GenericRecord, GenericRecord> table = builder.table("customers", customers);
        KStream<GenericRecord, GenericRecord> byCustomer = builder.stream(orders)
                .selectKey((id, value) -> of(KEY, value.get("customer")), AvroSerdes.generic(registry, KEY));
        KTable<GenericRecord, Long> counts = byCustomer.groupByKey().count("counts");
        counts.join(table, (count, customer) -> customer.get("name") + ":" + count)
                .toStream()
                .selectKey((key, value) -> key.get("id").toString(), Serdes.String())
                .to(OUT);
        start(ErrorPolicy.fail());

        for (int id = 0; id < 8; id++) {
            driver.input(producer).send(of(DOCUMENTED_KEY, id), of(CUSTOMER, "c" + id));
            driver.input(orders).send("o" + id, of(order, id));
        }

        assertThat(out()).containsExactlyInAnyOrder("c0:1", "c1:1", "c2:1", "c3:1", "c4:1", "c5:1", "c6:1", "c7:1");
        assertThat(server.subjects()).containsExactly("customers-key", "customers-value", "orders-key", "orders-value");
    }

    @Test
    void aWindowedKeyHasTheWireFormatOnATopicAndNoneInState() {
        Topic<Windowed<GenericRecord>, String> windows =
                Topic.of("windows", WindowedSerdes.session(AvroSerdes.generic(registry)), Serdes.String());
        builder.table("windows", windows)
                .toStream()
                .selectKey((key, value) -> "k", Serdes.String())
                .to(OUT);
        start(ErrorPolicy.fail());

        driver.input(windows).send(new Windowed<>(of(KEY, 1), new Window(1, 2)), "v");

        assertThat(out()).containsExactly("v");
        assertThat(hex(driver.records(raw("windows")).get(0).key())).startsWith("000000000102");
        assertThat(server.subjects()).containsExactly("windows-key");
    }

    @ParameterizedTest
    @ValueSource(strings = {"fail", "skip", "dead"})
    void whileTheRegistryIsAwayReadingAndWritingWait(String policy) {
        Topic<GenericRecord, GenericRecord> copies = avro("copies", registry);
        builder.stream(customers).to(copies);
        builder.stream(OUT)
                .map((key, name) -> new KeyValue<>(of(KEY, 2), of(CUSTOMER, name)))
                .to(avro("made", registry));
        start(
                policy.equals("fail")
                        ? ErrorPolicy.fail()
                        : policy.equals("skip") ? ErrorPolicy.skip() : ErrorPolicy.deadLetter("dead"));
        byte[] key = producer.keySerde().serializer().serialize("customers", of(KEY, 1));
        byte[] value = producer.valueSerde().serializer().serialize("customers", of(CUSTOMER, "Ada"));

        server.setAvailable(false);
        driver.input(RAW).send(key, value).send(key, null);
        driver.input(OUT).send("k", "Bo");
        clock.advanceTimeBy(Duration.ofSeconds(1));

        assertThat(driver.records(raw("copies"))).isEmpty();
        assertThat(driver.app().health().waiting())
                .hasSize(2)
                .asString()
                .contains("schema registry at " + server.url());

        server.setAvailable(true);
        await().atMost(PATIENCE).pollInSameThread().until(() -> {
            clock.advanceTimeBy(Duration.ofSeconds(30));
            return driver.app().health().waiting().isEmpty();
        });

        assertThat(driver.records(copies)).extracting(StreamRecord::value).containsExactly(of(CUSTOMER, "Ada"), null);
        assertThat(driver.records(raw("made"))).hasSize(1);
        assertThat(driver.records(DEAD)).isEmpty();
    }

    @Test
    void badRecordsMeetThePolicy() {
        builder.stream(customers).to(avro("copies", registry));
        start(ErrorPolicy.deadLetter("dead"));

        driver.input(producer).send(null, of(CUSTOMER, "Ada"));
        driver.input(RAW)
                .send(null, bytes("000000006302"))
                .send(null, bytes("00000000010641"))
                .send(null, bytes("7b7d"));

        assertThat(messages())
                .hasSize(3)
                .asString()
                .contains("no schema with the id 99", "ends too early", "plain JSON");
        assertThat(driver.records(raw("copies"))).hasSize(1);
    }

    @Test
    void rowsAreJsonOverHttpAndKeysCanBeWrittenInAUrl() throws Exception {
        Descriptor seat = ProtoFiles.parse("syntax = 'proto3'; message Seat { string row = 1; int64 number = 2; }")
                .getMessageTypes()
                .get(0);
        DynamicMessage b7 = DynamicMessage.newBuilder(seat)
                .setField(seat.findFieldByNumber(1), "B")
                .setField(seat.findFieldByNumber(2), 7L)
                .build();
        Topic<DynamicMessage, DynamicMessage> seats =
                Topic.of("seats", ProtobufSerdes.dynamic(registry), ProtobufSerdes.dynamic(registry));
        Topic<SerdesTest.Item, String> items = Topic.of(
                "items",
                JsonSchemaSerdes.of(registry, JsonSerde.of(SerdesTest.Item.class), "{}"),
                AvroSerdes.primitive(registry, String.class));
        builder.table("customers", customers);
        builder.table("seats", seats);
        builder.table("items", items);
        builder.globalTable("everywhere", avro("global", registry));
        start(ErrorPolicy.fail());
        driver.input(producer).send(of(KEY, 42), of(CUSTOMER, "Ada"), 5);
        driver.input(avro(
                        "global",
                        registry(
                                "key.schema.id.serializer",
                                "HeaderSchemaIdSerializer",
                                "value.schema.id.serializer",
                                "HeaderSchemaIdSerializer")))
                .send(of(KEY, 42), of(CUSTOMER, "Ada"), 5);
        driver.input(seats).send(b7, b7, 5);
        driver.input(items).send(new SerdesTest.Item("tea", 1), "green", 5);
        QueryServer http = QueryServer.start(
                        driver.app(),
                        QueryOptions.defaults().withPort(0).expose("customers", "seats", "items", "everywhere"))
                .block();

        try {
            String ada = json("{'key':{'id':42},'value':{'name':'Ada'},'timestamp':5}");
            assertThat(get(http, "customers", "42")).isEqualTo("200 " + ada);
            assertThat(get(http, "customers", "{'id':42}")).isEqualTo("200 " + ada);
            assertThat(get(http, "everywhere", "42")).isEqualTo("200 " + ada);
            assertThat(get(http, "customers", "43")).startsWith("404");
            assertThat(get(http, "customers", "{'ID':42}"))
                    .startsWith("400")
                    .contains("Key is an object with the fields id");
            assertThat(get(http, "customers", "1e999999999")).startsWith("400");
            assertThat(get(http, "seats", "{'number':7,'row':'B'}"))
                    .isEqualTo(json("200 {'key':{'row':'B','number':7},'value':{'row':'B','number':7},'timestamp':5}"));
            assertThat(get(http, "items", "{'count':1,'name':'tea'}"))
                    .startsWith("200")
                    .contains("green");

            QueryClient client = QueryClient.create(http.uri());
            assertThat(client.table("customers", Id.class, Name.class)
                            .row(new Id(42))
                            .block()
                            .value())
                    .isEqualTo(new Name("Ada"));
            assertThat(client.table("seats", Seat.class, Seat.class)
                            .scan()
                            .blockLast()
                            .key())
                    .isEqualTo(new Seat("B", 7));
        } finally {
            http.stop().block();
        }
    }

    private static String get(QueryServer http, String table, String key) throws Exception {
        URI uri = http.uri().resolve("/tables/" + table + "/rows/" + URLEncoder.encode(json(key), UTF_8));
        HttpResponse<String> response = HttpClient.newHttpClient()
                .send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body().strip();
    }

    private void start(ErrorPolicy policy) {
        driver = TestDriver.builder(builder.build())
                .partitions(4)
                .scheduler(clock)
                .settings(settings -> settings.errorPolicy(policy))
                .create();
    }

    private List<String> out() {
        return driver.records(OUT).stream().map(StreamRecord::value).toList();
    }

    private List<String> messages() {
        return driver.records(DEAD).stream()
                .map(letter -> new String(
                        letter.headers().lastHeader("flux.error.message").value(), UTF_8))
                .toList();
    }

    private static Topic<GenericRecord, GenericRecord> avro(String name, SchemaRegistry registry) {
        return Topic.of(name, AvroSerdes.generic(registry), AvroSerdes.generic(registry));
    }

    private static Topic<byte[], byte[]> raw(String name) {
        return Topic.of(name, Serdes.ByteArray(), Serdes.ByteArray());
    }
}
