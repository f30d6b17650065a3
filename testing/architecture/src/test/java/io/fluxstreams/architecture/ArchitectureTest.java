package io.fluxstreams.architecture;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Holds the layout that docs/architecture.md describes. */
@Tag("slow")
class ArchitectureTest {
    private static final String ROOT = "io.fluxstreams";
    private static final String INTERNAL = ROOT + ".internal.";
    private static final String SERVER = ROOT + ".sql.server.internal.";
    private static final String[] APPLICATIONS = {ROOT + ".samples..", ROOT + ".benchmarks..", ROOT + ".faults.."};
    private static final String[] TEST_TOOLS = {
        ROOT + ".architecture..", ROOT + ".broker..", ROOT + ".process..", ROOT + ".registry..", ROOT + ".testsupport.."
    };

    private static JavaClasses all;
    private static JavaClasses library;

    @BeforeAll
    static void read() {
        all = new ClassFileImporter()
                .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
                .importPackages(ROOT);
        library = all.that(not(resideInAnyPackage(APPLICATIONS).or(resideInAnyPackage(TEST_TOOLS))));
    }

    @AfterAll
    static void release() {
        all = null;
        library = null;
    }

    @Test
    void packagesDependOneWay() {
        slices().matching("io.(**)").should().beFreeOfCycles().check(library);
    }

    @Test
    void tasksAndViewsDoNotKnowWhichEngineRunsThem() {
        confine(resideInAnyPackage(internal("runtime", "memory")), ROOT, INTERNAL + "runtime", INTERNAL + "memory");
        confine(
                resideInAnyPackage(internal("kafka", "topics")),
                Stream.concat(
                                Stream.of(ROOT, ROOT + ".reset"),
                                Stream.of(internal(
                                        "runtime", "group", "commit", "restore", "resources", "topics", "kafka")))
                        .toArray(String[]::new));
    }

    @Test
    void operatorsAndTasksMeetOnlyInThePlan() {
        String[] operators = internal("operator..");
        forbid(resideInAnyPackage(operators), resideInAPackage(INTERNAL + "task"));
        forbid(resideInAPackage(INTERNAL + "task"), resideInAnyPackage(operators));
    }

    @Test
    void reactorKafkaStaysInItsPackage() {
        confine(resideInAPackage("reactor.kafka.."), INTERNAL + "kafka");
    }

    @Test
    void kafkasClientsStayInTheirPackages() {
        // The names and types of their settings are no client.
        DescribedPredicate<JavaClass> settings = describe(
                "the clients' settings",
                type -> Set.of("AdminClientConfig", "ConsumerConfig", "ProducerConfig")
                        .contains(type.getSimpleName()));
        confine(
                resideInAPackage("org.apache.kafka.clients..").and(not(settings)),
                INTERNAL + "kafka",
                INTERNAL + "topics",
                SERVER + "kafka");
        confine(
                resideInAPackage("org.apache.kafka.clients.admin..").and(not(settings)),
                INTERNAL + "topics",
                SERVER + "kafka");
        forbid(resideInAPackage(ROOT + ".."), resideInAPackage("org.apache.kafka.streams.."));
    }

    @Test
    void rocksDbStaysInFluxStateWhichKnowsNothingOfKafka() {
        confine(resideInAPackage("org.rocksdb.."), ROOT + ".state");
        forbid(resideInAPackage(ROOT + ".state.."), resideInAPackage("org.apache.kafka.."));
    }

    @Test
    void nettyAndSpringStayInTheirModules() {
        confine(resideInAnyPackage("reactor.netty..", "io.netty.."), ROOT + ".query..", SERVER + ".", ROOT + ".spring");
        confine(resideInAPackage("org.springframework.."), ROOT + ".spring");
    }

    @Test
    void theSamplesTheBenchmarkAndTheFaultRunUseOnlyTheApi() {
        noClasses()
                .that()
                .resideInAnyPackage(APPLICATIONS)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(INTERNAL + ".")
                .check(all);
    }

    @Test
    void noPublicSignatureHasAnInternalTypeOrOneOfRocksDb() {
        List<JavaClass> api = library.stream().filter(ArchitectureTest::isApi).toList();
        List<String> leaks = new ArrayList<>();
        for (JavaClass type : api) {
            Stream.of(type.getSuperclass().stream(), type.getInterfaces().stream(), type.getTypeParameters().stream())
                    .flatMap(types -> types)
                    .forEach(used -> noteLeaks(type.getName(), used.getAllInvolvedRawTypes(), leaks));
            type.getMembers().stream()
                    .filter(ArchitectureTest::isVisible)
                    .forEach(member -> noteLeaks(member.getFullName(), member.getAllInvolvedRawTypes(), leaks));
        }
        assertThat(api).extracting(JavaClass::getSimpleName).contains("KStream", "ByteStore", "QueryServer", "ViewOf");
        assertThat(leaks).isEmpty();
    }

    @Test
    void everyPackageHasAnIntroduction() {
        assertThat(packages()).allMatch(name -> library.contain(name + ".package-info"));
    }

    @Test
    void eachInternalPackageUsesOnlyThoseBelowItInTheManual() throws IOException {
        String page = Files.readString(Path.of("../../docs/architecture.md"));
        List<String> listed = page.substring(page.indexOf("| Package | Job |"))
                .lines()
                .takeWhile(line -> line.startsWith("|"))
                .skip(2)
                .map(row -> INTERNAL + row.split("`", -1)[1])
                .toList();
        assertThat(packages())
                .filteredOn(name -> name.startsWith(INTERNAL))
                .as("the table of packages in docs/architecture.md")
                .containsExactlyInAnyOrderElementsOf(listed);
        for (int row = 1; row < listed.size(); row++) {
            forbid(
                    resideInAPackage(listed.get(row)),
                    resideInAnyPackage(listed.subList(0, row).toArray(String[]::new)));
        }
    }

    @Test
    void noTwoClassesOfTheEngineShareAName() {
        assertThat(library.stream()
                        .filter(type -> type.getName().contains(".internal.") && type.isTopLevelClass())
                        .map(JavaClass::getSimpleName)
                        .filter(name -> !name.equals("package-info")))
                .doesNotHaveDuplicates();
    }

    private static Set<String> packages() {
        return library.stream().map(JavaClass::getPackageName).collect(Collectors.toSet());
    }

    private static void confine(DescribedPredicate<JavaClass> used, String... packages) {
        forbid(not(resideInAnyPackage(packages)), used);
    }

    private static void forbid(DescribedPredicate<JavaClass> users, DescribedPredicate<JavaClass> used) {
        noClasses().that(users).should().dependOnClassesThat(used).check(library);
    }

    private static String[] internal(String... names) {
        return Stream.of(names).map(name -> INTERNAL + name).toArray(String[]::new);
    }

    private static boolean isApi(JavaClass type) {
        return !type.getName().contains(".internal.")
                && isVisible(type)
                && type.getEnclosingClass().map(ArchitectureTest::isApi).orElse(true);
    }

    private static boolean isVisible(HasModifiers element) {
        return element.getModifiers().contains(JavaModifier.PUBLIC)
                || element.getModifiers().contains(JavaModifier.PROTECTED);
    }

    private static void noteLeaks(String where, Set<JavaClass> types, List<String> leaks) {
        types.stream()
                .map(JavaClass::getName)
                .filter(name -> name.contains(".internal.") || name.startsWith("org.rocksdb."))
                .forEach(name -> leaks.add(where + " shows " + name));
    }
}
