<?php

// Laravel's schema builder, query builder and Eloquent. The arguments are a value, and whether PDO emulates preparing.

use Illuminate\Database\Capsule\Manager as Database;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Database\QueryException;

require 'Illuminate/autoload.php';

class Author extends Model
{
    protected $guarded = [];

    public function books()
    {
        return $this->hasMany(Book::class);
    }
}

class Book extends Model
{
    protected $guarded = [];

    public function author()
    {
        return $this->belongsTo(Author::class);
    }
}

[, $value, $emulates] = $argv;
$database = new Database();
$database->addConnection([
    'driver' => 'mysql',
    'host' => getenv('DB_HOST'),
    'port' => getenv('DB_PORT'),
    'database' => getenv('DB_NAME'),
    'username' => getenv('DB_USER'),
    'password' => getenv('DB_PASSWORD'),
    'charset' => 'utf8mb4',
    'strict' => true,
    'options' => [PDO::ATTR_EMULATE_PREPARES => (bool) $emulates],
]);
$database->setAsGlobal();
$database->bootEloquent();

Database::schema()->create('authors', function ($table) {
    $table->id();
    $table->string('name')->unique();
    $table->timestamps();
});
Database::schema()->create('books', function ($table) {
    $table->id();
    $table->foreignId('author_id')->constrained();
    $table->string('title');
    $table->json('details')->nullable();
    $table->timestamps();
});

foreach (range(1, 10) as $number) {
    Database::connection()->transaction(function () use ($value, $number) {
        $author = Author::create(['name' => "$value $number"]);
        Book::insert(array_fill(0, 3, ['author_id' => $author->id, 'title' => $value]));
    });
}
foreach (Book::all() as $book) {
    $book->author->name;
}
Book::with('author')->get();
Book::with('author')->limit(4)->get();
Author::withCount('books')->whereHas('books', fn ($books) => $books->where('title', 'like', "%$value%"))->get();
Book::where('details->colour', $value)
    ->whereRaw('title <> ' . Database::connection()->getPdo()->quote($value))->count();
Book::chunkById(7, fn ($books) => $books->first()->update(['title' => "New $value"]));
iterator_count(Book::cursor());
Author::upsert([['name' => "$value 1"], ['name' => $value]], ['name'], ['updated_at']);

try {
    Database::connection()->transaction(function () use ($value) {
        Book::where('id', '>', 20)->delete();
        Database::connection()->transaction(fn () => Author::create(['name' => $value]));
    });
    exit(1);
} catch (QueryException) {
}
