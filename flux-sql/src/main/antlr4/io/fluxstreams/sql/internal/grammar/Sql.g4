// The language of flux-sql. Scripts are cut at semicolons before they are parsed, so the start rule is one statement.
// Operators are loops rather than left recursion, which keeps long chains flat and lets the parser bound its depth.
grammar Sql;

options { caseInsensitive = true; }

single : statement EOF ;

statement
    : query                                                                                  # select
    | CREATE (OR REPLACE)? SOURCE? kind ifNotExists? name
        ('(' column (',' column)* ')')? with? (AS query)?                                    # create
    | INSERT INTO name with? query                                                           # insertSelect
    | INSERT INTO name ('(' name (',' name)* ')')? VALUES tuple (',' tuple)*                 # insertValues
    | ALTER kind name addColumn (',' addColumn)*                                             # alter
    | DROP kind ifExists? name (DELETE TOPIC)?                                               # drop
    | DELETE FROM name (WHERE expression)?                                                   # delete
    | CREATE (OR REPLACE)? VIEW ifNotExists? name names? AS query                            # createView
    | DROP VIEW ifExists? name                                                               # dropView
    | CREATE INDEX ifNotExists? name ON name '(' sort (',' sort)* ')'                        # createIndex
    | DROP INDEX ifExists? name                                                              # dropIndex
    | CREATE TYPE ifNotExists? name AS type                                                  # createType
    | DROP TYPE ifExists? name                                                               # dropType
    | (SHOW | LIST) ALL? subject=(STREAMS | TABLES | VIEWS | TOPICS | QUERIES | FUNCTIONS | TYPES | PROPERTIES | VARIABLES)
        EXTENDED?                                                                            # show
    | DESCRIBE subject=(STREAMS | TABLES) EXTENDED?                                          # describeAll
    | DESCRIBE FUNCTION name                                                                 # describeFunction
    | DESCRIBE name EXTENDED?                                                                # describe
    | EXPLAIN (name | statement)                                                             # explain
    | SET TEXT '=' TEXT                                                                      # set
    | UNSET TEXT                                                                             # unset
    | DEFINE name '=' TEXT                                                                   # define
    | UNDEFINE name                                                                          # undefine
    | action=(TERMINATE | PAUSE | RESUME) (ALL | name)                                       # control
    | PRINT (name | TEXT) (FROM BEGINNING)? ((INTERVAL | SAMPLE) INTEGER)? (LIMIT INTEGER)?  # print
    | ALTER SYSTEM TEXT '=' TEXT                                                             # alterSystem
    | RUN SCRIPT TEXT                                                                        # runScript
    | ASSERT (NOT EXISTS)? TOPIC (name | TEXT) with? (TIMEOUT duration)?                     # assertTopic
    | ASSERT (NOT EXISTS)? SCHEMA (SUBJECT (name | TEXT))? (name INTEGER)? (TIMEOUT duration)? # assertSchema
    | CREATE (SOURCE | SINK) CONNECTOR ifNotExists? name with                                # connector
    | (DROP | DESCRIBE) CONNECTOR ifExists? name                                             # connector
    | (SHOW | LIST) ((SOURCE | SINK)? CONNECTORS | CONNECTOR PLUGINS)                        # connector
    ;

kind : STREAM | TABLE ;
ifExists : IF EXISTS ;
ifNotExists : IF NOT EXISTS ;
column : name type (PRIMARY? KEY | HEADERS | HEADER '(' TEXT ')')? ;
addColumn : ADD COLUMN? name type ;
names : '(' name (',' name)* ')' ;
tuple : '(' (expression (',' expression)*)? ')' ;
with : WITH '(' (option (',' option)*)? ')' ;
option : (name | TEXT) '=' unary ;

type
    : ARRAY '<' type '>'                                     # arrayType
    | MAP '<' type ',' type '>'                              # mapType
    | STRUCT ('<>' | '<' (name type (',' name type)*)? '>')  # structType
    | name ('(' typeParameter (',' typeParameter)* ')')?     # namedType
    ;

typeParameter : INTEGER | name ;

query
    : (WITH named (',' named)*)? term (union term)*
      (orderBy emit?)?
      (LIMIT limit=INTEGER)?
      (OFFSET offset=INTEGER)?
      emit?
    ;

named : name names? AS '(' query ')' ;
union : UNION (ALL | DISTINCT)? ;
orderBy : ORDER BY sort (',' sort)* ;
sort : expression (ASC | DESC)? (NULLS (FIRST | LAST))? ;
emit : EMIT what=(CHANGES | FINAL) ;

term
    : SELECT DISTINCT? item (',' item)*
      FROM relation join*
      window?
      (WHERE where=expression)?
      (GROUP BY groupBy=expressions)?
      (PARTITION BY partitionBy=expressions)?
      (HAVING having=expression)?
      (QUALIFY qualify=expression)?
      emit?
    | '(' query ')'
    ;

item
    : (name '.')? '*'         # star
    | expression (AS? name)?  # selected
    ;

relation
    : source=name (AS? alias=name)? asOf?
    | source=name asOf AS? alias=name
    | '(' query ')' (AS? alias=name names?)?
    ;

asOf : FOR SYSTEM_TIME AS OF sum ;

join
    : (INNER | side=(LEFT | RIGHT | FULL) OUTER?)? JOIN relation within? ON expression
    | (',' | CROSS JOIN) relation
    ;

within : WITHIN (duration | '(' duration ',' duration ')') grace? ;

window
    : WINDOW name?
      ( shape=TUMBLING '(' SIZE size=duration
      | shape=HOPPING '(' SIZE size=duration ',' ADVANCE BY advance=duration
      | shape=SESSION '(' size=duration
      | shape=SLIDING '(' SIZE size=duration
      | shape=CALENDAR '(' SIZE period=duration (',' TIME ZONE TEXT)?
      )
      (',' RETENTION retention=duration)? (',' grace)? ')'
      (ON PROCESSING TIME)?
    ;

grace : GRACE PERIOD duration ;
duration : INTEGER name ;

expressions : expression (',' expression)* ;
expression : conjunction (OR conjunction)* ;
conjunction : negation (AND negation)* ;
negation : NOT negation | sum test? ;

test
    : operator=('=' | '<>' | '!=' | '<' | '<=' | '>' | '>=') sum  # comparison
    | NOT? BETWEEN sum AND sum                                    # between
    | NOT? IN '(' query ')'                                       # inQuery
    | NOT? IN '(' expressions ')'                                 # in
    | NOT? LIKE sum (ESCAPE TEXT)?                                # like
    | IS NOT? NULL                                                # isNull
    | IS NOT? DISTINCT FROM sum                                   # distinct
    ;

sum : product (operators+=('+' | '-') product)* ;
product : unary (operators+=('*' | '/' | '%') unary)* ;
unary : sign=('+' | '-') unary | primary access* ;
access : '[' expression ']' | '->' name | '->' '*' ;

primary
    : value=(NULL | TRUE | FALSE | INTEGER | DECIMAL | FLOAT | TEXT)                          # literal
    | PARAMETER                                                                               # parameter
    | CASE operand=expression? when+ (ELSE otherwise=expression)? END                         # case
    | CAST '(' expression AS type ')'                                                         # cast
    | ARRAY '[' expressions? ']'                                                              # array
    | MAP '(' (expression ':=' expression (',' expression ':=' expression)*)? ')'             # map
    | STRUCT '(' (name ':=' expression (',' name ':=' expression)*)? ')'                      # struct
    | INTERVAL TEXT name                                                                      # interval
    | name '(' (all='*' | DISTINCT? argument (',' argument)*)? ')' filter? over?              # call
    | EXISTS? '(' query ')'                                                                   # subquery
    | name ('.' name)?                                                                        # reference
    | '(' expressions ')'                                                                     # parenthesized
    ;

filter : FILTER '(' WHERE expression ')' ;
over : OVER '(' (PARTITION BY expressions)? orderBy? (unit=(ROWS | RANGE) (bound | BETWEEN bound AND bound))? grace? ')' ;
bound : CURRENT ROW | (UNBOUNDED | INTEGER name? | INTERVAL TEXT name) side=(PRECEDING | FOLLOWING) ;
when : WHEN expression THEN expression ;
argument : ((name | '(' name (',' name)* ')') '=>')? expression ;

name : WORD | QUOTED | unreserved ;

unreserved
    : ADD | ADVANCE | ALL | ALTER | ARRAY | ASC | ASSERT | BEGINNING | CALENDAR | CHANGES | COLUMN | CONNECTOR
    | CONNECTORS | CROSS | CURRENT | DEFINE | DELETE | DESC | EMIT | ESCAPE | EXPLAIN | EXTENDED | FILTER | FINAL
    | FIRST | FOLLOWING | FOR | FUNCTION | FUNCTIONS | GRACE | HEADER | HEADERS | HOPPING | IF | INDEX | INTERVAL
    | KEY | LAST | LIST | MAP | NULLS | OF | OFFSET | ORDER | OVER | PARTITION | PAUSE | PERIOD | PLUGINS | PRECEDING
    | PRIMARY | PRINT | PROCESSING | PROPERTIES | QUALIFY | QUERIES | RANGE | REPLACE | RESUME | RETENTION | ROW
    | ROWS | RUN | SAMPLE | SCHEMA | SCRIPT | SESSION | SET | SHOW | SINK | SIZE | SLIDING | SOURCE | STREAM | STREAMS
    | STRUCT | SUBJECT | SYSTEM | SYSTEM_TIME | TABLES | TERMINATE | TIME | TIMEOUT | TOPIC | TOPICS | TUMBLING | TYPE
    | TYPES | UNBOUNDED | UNDEFINE | UNION | UNSET | VALUES | VARIABLES | VIEW | VIEWS | ZONE
    ;

ADD : 'ADD' ;
ADVANCE : 'ADVANCE' ;
ALL : 'ALL' ;
ALTER : 'ALTER' ;
AND : 'AND' ;
ARRAY : 'ARRAY' ;
AS : 'AS' ;
ASC : 'ASC' ;
ASSERT : 'ASSERT' ;
BEGINNING : 'BEGINNING' ;
BETWEEN : 'BETWEEN' ;
BY : 'BY' ;
CALENDAR : 'CALENDAR' ;
CASE : 'CASE' ;
CAST : 'CAST' ;
CHANGES : 'CHANGES' ;
COLUMN : 'COLUMN' ;
CONNECTOR : 'CONNECTOR' ;
CONNECTORS : 'CONNECTORS' ;
CREATE : 'CREATE' ;
CROSS : 'CROSS' ;
CURRENT : 'CURRENT' ;
DEFINE : 'DEFINE' ;
DELETE : 'DELETE' ;
DESC : 'DESC' ;
DESCRIBE : 'DESCRIBE' ;
DISTINCT : 'DISTINCT' ;
DROP : 'DROP' ;
ELSE : 'ELSE' ;
EMIT : 'EMIT' ;
END : 'END' ;
ESCAPE : 'ESCAPE' ;
EXISTS : 'EXISTS' ;
EXPLAIN : 'EXPLAIN' ;
EXTENDED : 'EXTENDED' ;
FALSE : 'FALSE' ;
FILTER : 'FILTER' ;
FINAL : 'FINAL' ;
FIRST : 'FIRST' ;
FOLLOWING : 'FOLLOWING' ;
FOR : 'FOR' ;
FROM : 'FROM' ;
FULL : 'FULL' ;
FUNCTION : 'FUNCTION' ;
FUNCTIONS : 'FUNCTIONS' ;
GRACE : 'GRACE' ;
GROUP : 'GROUP' ;
HAVING : 'HAVING' ;
HEADER : 'HEADER' ;
HEADERS : 'HEADERS' ;
HOPPING : 'HOPPING' ;
IF : 'IF' ;
IN : 'IN' ;
INDEX : 'INDEX' ;
INNER : 'INNER' ;
INSERT : 'INSERT' ;
INTERVAL : 'INTERVAL' ;
INTO : 'INTO' ;
IS : 'IS' ;
JOIN : 'JOIN' ;
KEY : 'KEY' ;
LAST : 'LAST' ;
LEFT : 'LEFT' ;
LIKE : 'LIKE' ;
LIMIT : 'LIMIT' ;
LIST : 'LIST' ;
MAP : 'MAP' ;
NOT : 'NOT' ;
NULL : 'NULL' ;
NULLS : 'NULLS' ;
OF : 'OF' ;
OFFSET : 'OFFSET' ;
ON : 'ON' ;
OR : 'OR' ;
ORDER : 'ORDER' ;
OUTER : 'OUTER' ;
OVER : 'OVER' ;
PARTITION : 'PARTITION' ;
PAUSE : 'PAUSE' ;
PERIOD : 'PERIOD' ;
PLUGINS : 'PLUGINS' ;
PRECEDING : 'PRECEDING' ;
PRIMARY : 'PRIMARY' ;
PRINT : 'PRINT' ;
PROCESSING : 'PROCESSING' ;
PROPERTIES : 'PROPERTIES' ;
QUALIFY : 'QUALIFY' ;
QUERIES : 'QUERIES' ;
RANGE : 'RANGE' ;
REPLACE : 'REPLACE' ;
RESUME : 'RESUME' ;
RETENTION : 'RETENTION' ;
RIGHT : 'RIGHT' ;
ROW : 'ROW' ;
ROWS : 'ROWS' ;
RUN : 'RUN' ;
SAMPLE : 'SAMPLE' ;
SCHEMA : 'SCHEMA' ;
SCRIPT : 'SCRIPT' ;
SELECT : 'SELECT' ;
SESSION : 'SESSION' ;
SET : 'SET' ;
SHOW : 'SHOW' ;
SINK : 'SINK' ;
SIZE : 'SIZE' ;
SLIDING : 'SLIDING' ;
SOURCE : 'SOURCE' ;
STREAM : 'STREAM' ;
STREAMS : 'STREAMS' ;
STRUCT : 'STRUCT' ;
SUBJECT : 'SUBJECT' ;
SYSTEM : 'SYSTEM' ;
SYSTEM_TIME : 'SYSTEM_TIME' ;
TABLE : 'TABLE' ;
TABLES : 'TABLES' ;
TERMINATE : 'TERMINATE' ;
THEN : 'THEN' ;
TIME : 'TIME' ;
TIMEOUT : 'TIMEOUT' ;
TOPIC : 'TOPIC' ;
TOPICS : 'TOPICS' ;
TRUE : 'TRUE' ;
TUMBLING : 'TUMBLING' ;
TYPE : 'TYPE' ;
TYPES : 'TYPES' ;
UNBOUNDED : 'UNBOUNDED' ;
UNDEFINE : 'UNDEFINE' ;
UNION : 'UNION' ;
UNSET : 'UNSET' ;
VALUES : 'VALUES' ;
VARIABLES : 'VARIABLES' ;
VIEW : 'VIEW' ;
VIEWS : 'VIEWS' ;
WHEN : 'WHEN' ;
WHERE : 'WHERE' ;
WINDOW : 'WINDOW' ;
WITH : 'WITH' ;
WITHIN : 'WITHIN' ;
ZONE : 'ZONE' ;

SEMICOLON : ';' ;
TEXT : '\'' (~'\'' | '\'\'')* '\'' ;
INTEGER : DIGITS ;
DECIMAL : DIGITS '.' DIGITS? | '.' DIGITS ;
FLOAT : (DIGITS ('.' DIGITS?)? | '.' DIGITS) 'E' [+-]? DIGITS ;
WORD : DIGITS? [A-Z_] [A-Z0-9_@]* ;
QUOTED : '`' (~'`' | '``')* '`' | '"' (~'"' | '""')* '"' ;
PARAMETER : '?' | ':' [A-Z_] [A-Z0-9_]* ;
VARIABLE : ([A-Z0-9_]* '${' [A-Z0-9_@]+ '}')+ [A-Z0-9_]* ;

SPACE : [ \t\r\n\f\u00A0\uFEFF]+ -> skip ;
LINE_COMMENT : '--' ~[\r\n]* -> skip ;
COMMENT : '/*' COMMENTED '*'+ '/' -> skip ;

// No rule accepts these. They let the parser say what is wrong, and keep the lexer from reading the rest twice.
UNCLOSED : '\'' (~'\'' | '\'\'')* | '`' (~'`' | '``')* | '"' (~'"' | '""')* | '/*' COMMENTED '*'* ;
UNKNOWN : . ;

fragment DIGITS : [0-9]+ ;
fragment COMMENTED : (~'*' | '*'+ ~[*/])* ;
